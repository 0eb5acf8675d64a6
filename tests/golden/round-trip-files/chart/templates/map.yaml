{{- /*
Copyright Someone
*/}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
