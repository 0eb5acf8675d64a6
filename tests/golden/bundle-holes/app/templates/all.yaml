{{- $found := (lookup "v1" "Secret" .Release.Namespace "db").data | default dict }}
{{- $password := $found.password | default (randAlphaNum 16 | b64enc) | b64dec }}
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  password: {{ ternary (trunc 12 $password) $password .Values.cut | quote }}
