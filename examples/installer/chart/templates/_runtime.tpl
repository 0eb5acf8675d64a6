{{/* Takes the values and a map of marked keys. A key with "!" gets the value here if it was deleted, or is refused
if that is null; "+" has several such keys. One with "?" is only looked into, "*" takes out nulls, and "-" those of some keys. */}}
{{- define "web.cue.fill" }}
{{- $values := first . }}
{{- range $marked, $blank := last . }}
{{- $key := substr 1 -1 $marked }}
{{- if eq $marked "*" }}
{{- range $other, $own := $values }}{{ if kindIs "invalid" $own }}{{ $_ := unset $values $other }}{{ end }}{{ end }}
{{- else if eq $marked "-" }}
{{- range splitList " " $blank }}{{ if kindIs "invalid" (index $values .) }}{{ $_ := unset $values . }}{{ end }}{{ end }}
{{- else }}
{{- range $key := ternary (splitList " " $key) (list $key) (hasPrefix "+" $marked) }}
{{- $value := index $values $key }}
{{- if and (kindIs "invalid" $value) (not (hasPrefix "?" $marked)) }}
{{- if kindIs "invalid" $blank }}{{ fail (printf "%s is a number, and cannot be deleted" $key) }}{{ end }}
{{- $value = ternary dict $blank (kindIs "map" $blank) }}
{{- $_ := set $values $key $value }}
{{- end }}
{{- if and (kindIs "map" $value) (kindIs "map" $blank) }}{{ include "web.cue.fill" (list $value $blank) }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
