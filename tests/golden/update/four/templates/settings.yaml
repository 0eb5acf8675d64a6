apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  level: {{ .Values.volume | quote }}
  first: a
  later: b
  final: c
