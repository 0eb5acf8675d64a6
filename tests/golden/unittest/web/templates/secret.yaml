apiVersion: v1
kind: Secret
metadata: {name: web}
data: {password: {{ .Values.password | b64enc | quote }}}
