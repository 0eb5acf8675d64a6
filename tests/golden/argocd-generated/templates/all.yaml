apiVersion: v1
kind: Secret
metadata:
  name: db
  annotations: {nonce: {{ randAlphaNum 5 | quote }} }
stringData:
  password: {{ .Values.auth.password | default (randAlphaNum 16) | quote }}
  number: "1{{ randNumeric 9 }}"
  users: {{ htpasswd "admin" "given" | quote }}
  renderedAt: {{ now | unixEpoch | quote }}
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  containers:
    - name: main
      image: app
      args: [--id, {{ uuidv4 | quote }}, --password, {{ uuidv4 | quote }}]
      env:
        - {name: RESTART, value: {{ uuidv4 | quote }} }
        - {name: API_TOKEN, value: {{ .Values.apiToken | default uuidv4 | quote }} }
---
apiVersion: v1
kind: Secret
metadata:
  name: test
  annotations: {helm.sh/hook: test}
stringData: {password: {{ randAlphaNum 16 | quote }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: identity}
data:
  id.pem: {{ genPrivateKey "ecdsa" | quote }}
