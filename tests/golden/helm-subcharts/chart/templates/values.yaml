apiVersion: v1
kind: ConfigMap
metadata: {name: parent}
data:
  label: {{ include "label" . }}
  subcharts: {{ keys .Subcharts | sortAlpha | join "," }}
  own: {{ omit .Values "hot" "cold" "tools" | toJson | squote }}
  written: {{ dig "hot" "visited" "no" .Values.AsMap | quote }}
