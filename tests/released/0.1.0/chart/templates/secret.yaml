apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ randAlphaNum 24 | b64enc | quote }}
  token: {{ .Values.token | b64enc | quote }}
