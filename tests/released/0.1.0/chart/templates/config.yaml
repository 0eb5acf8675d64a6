apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | trunc 63 }}
  labels:
    {{- toYaml .Values.labels | nindent 4 }}
data:
  greeting: {{ tpl .Values.greeting . | quote }}
  shelves: {{ .Values.shelves | quote }}
