{{- define "greet" }}hi {{ . }}{{ end }}{{ define "loop" }}{{ include "loop" . }}{{ end -}}
