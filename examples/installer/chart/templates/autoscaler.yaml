{{- include "web.cue.setup" . }}
{{- if include "web.scales" . }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
{{- include "web.metadata" . | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ .Release.Name | quote }}
  minReplicas: {{ .Values.replicas.min | toJson }}
  maxReplicas: {{ ternary .Values.replicas.max .Values.replicas.min (ne .Values.replicas.max nil) | toJson }}
{{- end }}
