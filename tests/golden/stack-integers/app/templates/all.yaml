apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  {{- range $key, $value := .Values }}
  {{ $key }}: '{{ $value }}'
  {{- end }}
