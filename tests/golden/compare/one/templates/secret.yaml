apiVersion: v1
kind: Secret
metadata:
  name: web
  labels:
    helm.sh/chart: web-{{ .Chart.Version }}
stringData:
  password: {{ .Values.password | quote }}
  token: {{ randAlphaNum 12 | quote }}
