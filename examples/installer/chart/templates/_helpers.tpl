{{- define "web.metadata" -}}
name: {{ .Release.Name | quote }}
labels:
  app.kubernetes.io/name: web
  app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "web.scales" -}}
{{- if gt (int (ternary .Values.replicas.max .Values.replicas.min (ne .Values.replicas.max nil))) (int .Values.replicas.min) }}true{{ end }}
{{- end }}

{{/* Runs once. It puts back what a deleted default leaves, and checks what the schema cannot. */}}
{{- define "web.cue.setup" -}}
{{- if not (hasKey . "computed") }}
{{- $_ := set . "computed" dict }}
{{- include "web.cue.fill" (list .Values (fromYaml `
'!image':
  +repository tag: ""
'!replicas':
  +min: null
+hosts: []
'!env':
  '*': true
'!resources':
  '!requests':
    +cpu: ""
    '*': true
  '!limits':
    +memory: ""
    '*': true
`)) }}
{{- if and (ne .Values.replicas.max nil) (or false (not (ge (int .Values.replicas.max) (int .Values.replicas.min)))) }}
{{- fail "replicas.max must be >=min & (*min | int)" }}
{{- end }}
{{- range $key, $item := .Values.env }}
{{- if not (and (le (len (splitList "" $key)) 253) (regexMatch "^[-._a-zA-Z0-9]+$" $key) (not (regexMatch "^\\.(\\.|$)" $key))) }}
{{- fail "env has a key that is not allowed" }}
{{- end }}
{{- end }}
{{- if ne .Values.resources.claims nil }}
{{- range $item := .Values.resources.claims }}
{{- if eq $item.name nil }}
{{- fail "resources.claims[].name needs a value" }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
