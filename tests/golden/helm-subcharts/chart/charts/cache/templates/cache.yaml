{{- define "label" }}from-cache{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Chart.Name }}}
data:
  values: {{ pick .Values "size" "ttl" "global" | toJson | squote }}
  template: {{ .Template.Name }}
{{- $_ := set .Values "visited" "yes" }}
