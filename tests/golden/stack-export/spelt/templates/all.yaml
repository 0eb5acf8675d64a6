apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  config: |
    {{ b64enc .Values.password }} {{ quote .Values.password }} {{ toJson .Values.password }} {{ urlquery .Values.password }}
