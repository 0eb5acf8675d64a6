{{- define "outer" }}{{ include "inner" . }}{{ end }}
{{- define "inner" }}{{ .Values.a.b }}{{ end }}
name: {{ include "outer" . }}
