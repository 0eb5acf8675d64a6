apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-stocktaking
  annotations:
    helm.sh/hook: pre-install,pre-upgrade,pre-rollback
    helm.sh/hook-weight: "3"
data:
  shelves: {{ .Values.shelves | quote }}
