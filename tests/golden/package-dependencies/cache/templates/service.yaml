apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
  labels: {{ toJson .Values.labels }}
  annotations:
    client: {{ .Values.client | quote }}
    size: {{ .Values.size | quote }}
    zone: {{ .Values.global.zone | quote }}
spec:
  ports:
    - port: {{ .Values.port }}
