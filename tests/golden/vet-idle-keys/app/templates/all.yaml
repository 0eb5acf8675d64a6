{{- range $name, $given := .Values.apps }}
{{- $app := $given | toYaml | fromYaml }}
{{- if ne $app.enabled false }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
data:
  image: {{ required "an app needs an image" $app.image | quote }}
  level: {{ $app.verbosity | default "info" | quote }}
{{- end }}
{{- end }}
