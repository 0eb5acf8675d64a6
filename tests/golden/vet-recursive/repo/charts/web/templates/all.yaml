{{- if .Values.tls }}
{{- $_ := required "tls needs a certificate" .Values.certificate }}
{{- $_ := required "tls needs a key" .Values.key }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          ports: [{containerPort: {{ .Values.port }} }]
          resources: {{ toJson .Values.resources }}
{{- with .Values.till }}
---
apiVersion: example.com/v1
kind: Till
metadata: {name: till}
spec: {{ toJson . }}
{{- end }}
