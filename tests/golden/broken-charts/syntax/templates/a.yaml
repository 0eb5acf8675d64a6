# fine
name: {{ .Values.name | qoute }}
