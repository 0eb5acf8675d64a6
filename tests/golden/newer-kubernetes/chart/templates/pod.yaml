apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers: [{name: a, image: a, ports: [{containerPort: {{ .Values.port }} }]}]
  tolerations: {{ toJson .Values.tolerations }}
  {{- with .Values.extra }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
