apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  level: {{ .Values.level | quote }}
  first: a
  later: b
  final: d
