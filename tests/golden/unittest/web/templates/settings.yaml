apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  level: {{ required "give a level" .Values.level | quote }}
  old: {{ dig "data" "a" "none" (lookup "v1" "ConfigMap" .Release.Namespace "old") | quote }}
  cluster: "{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "a/v1" }}"
