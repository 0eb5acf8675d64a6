{{- define "outer" }}{{ include "inner" . }}{{ end }}
{{- define "inner" }}{{ include "missing" . }}{{ end }}
name: {{ include "outer" . }}
