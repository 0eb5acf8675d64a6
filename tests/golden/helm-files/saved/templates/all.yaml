apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name | quote }}
  {{- /* This glues the next comment to the quote. */ -}}
  # A remark.
data:
  chart: {{ list .Chart.AppVersion .Chart.Keywords | toJson | squote }}
  values: {{ toJson .Values | squote }}
