{{/* Takes the values and a map of marked keys. A key with "!" gets the value here if it was deleted, or is refused
if that is null. One with "?" is only looked into, "*" takes out nulls, and "-" those of some keys. */}}
{{- define "web.cue.fill" }}
{{- $values := first . }}
{{- range $marked, $blank := last . }}
{{- $key := substr 1 -1 $marked }}
{{- $value := index $values $key }}
{{- if eq $marked "*" }}
{{- range $other, $own := $values }}{{ if kindIs "invalid" $own }}{{ $_ := unset $values $other }}{{ end }}{{ end }}
{{- else if eq $marked "-" }}
{{- range splitList " " $blank }}{{ if kindIs "invalid" (index $values .) }}{{ $_ := unset $values . }}{{ end }}{{ end }}
{{- else }}
{{- if and (hasPrefix "!" $marked) (kindIs "invalid" $value) }}
{{- if kindIs "invalid" $blank }}{{ fail (printf "%s is a number, and cannot be deleted" $key) }}{{ end }}
{{- $value = ternary dict $blank (kindIs "map" $blank) }}
{{- $_ := set $values $key $value }}
{{- end }}
{{- if and (kindIs "map" $value) (kindIs "map" $blank) }}{{ include "web.cue.fill" (list $value $blank) }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
