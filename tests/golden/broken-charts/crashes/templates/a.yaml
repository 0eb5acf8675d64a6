{{- if eq .Release.Name "nil" }}{{ include "outer" . }}{{ end }}
{{- if eq .Release.Name "recursion" }}{{ include "forever" . }}{{ end }}
{{- if eq .Release.Name "cycle" }}{{ $d := dict }}{{ set $d "self" $d | toYaml }}{{ end }}
{{- if eq .Release.Name "huge" }}{{ repeat 1000000000 "text" }}{{ end }}
{{- if eq .Release.Name "yaml" }}
kind: ConfigMap
  indented: too far
{{- end }}
