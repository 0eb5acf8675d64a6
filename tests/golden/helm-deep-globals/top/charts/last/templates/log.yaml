apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  log: {{ toJson .Values.global.log | squote }}
