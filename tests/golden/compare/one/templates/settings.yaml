apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  level: {{ .Values.level | quote }}
