apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  labels:
    link: {{ .Values.link | quote }}
data:
  login: {{ .Values.auth.password | b64enc | b64dec | printf "me/%s" }}
{{- with .Values.word }}
{{- fail (printf "%s does not go with %s" . $.Values.auth.password) }}
{{- end }}
