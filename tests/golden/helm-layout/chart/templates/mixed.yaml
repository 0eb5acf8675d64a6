---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: last}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
  names: |
    {{- range $path, $_ := .Files }}
    {{ $path }}
    {{- end }}

---
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: check, annotations: {helm.sh/hook: test}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: dropped, annotations: {helm.sh/hook: crd-install}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: {{ .Release.Namespace }}}}
