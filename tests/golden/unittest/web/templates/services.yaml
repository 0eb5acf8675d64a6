{{- range .Values.ports }}
---
apiVersion: v1
kind: Service
metadata:
  name: port-{{ . }}
  labels: {example.com/tier: web}
spec:
  ports:
    - {name: main, port: {{ . }}}
{{- end }}
