apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: {{ .Values.scale.pods }}
  strategy:
    type: {{ .Values.updateStrategy.type }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: web
          args:
            {{- if .Values.logging.enabled }}
            - --level={{ .Values.logging.level }}
            {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  {{- toYaml .Values.service.spec | nindent 2 }}
  ports:
    - port: 80
