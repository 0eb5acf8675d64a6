{{/* Prints any value. A whole number has no exponent. */}}
{{- define "@text" }}
{{- if kindIs "string" . }}{{ . }}
{{- else if not (kindIs "invalid" .) }}
{{- $holder := dict "of" . }}
{{- include "@whole" $holder }}
{{- toString $holder.of }}
{{- end }}
{{- end }}

{{/* Replaces .of with a copy whose whole numbers are integers. Helm reads them all as floats. */}}
{{- define "@whole" }}
{{- $of := .of }}
{{- if kindIs "float64" $of }}
{{- if eq (float64 (int64 $of)) $of }}{{ $_ := set . "of" (int64 $of) }}{{ end }}
{{- else if has (kindOf $of) (list "map" "slice") }}
{{- $isMap := kindIs "map" $of }}
{{- $copy := ternary dict list $isMap }}
{{- range $key, $value := $of }}
{{- $holder := dict "of" $value }}
{{- include "@whole" $holder }}
{{- if $isMap }}{{ $_ := set $copy $key $holder.of }}{{ else }}{{ $copy = append $copy $holder.of }}{{ end }}
{{- end }}
{{- $_ := set . "of" $copy }}
{{- end }}
{{- end }}

{{/* What %s makes of a value that may be a number. */}}
{{- define "@percentS" }}
{{- if has (kindOf .) (list "float64" "int" "int64") }}%!s(float64={{ include "@text" . }})
{{- else }}{{ printf "%s" . }}
{{- end }}
{{- end }}

{{/* Takes a separator and a list, and joins the items that are not null. */}}
{{- define "@join" }}
{{- $holder := dict "of" (last .) }}
{{- include "@whole" $holder }}
{{- join (first .) $holder.of }}
{{- end }}

{{/* Text without its final line breaks. */}}
{{- define "@strip" }}
{{- if trim . }}{{ regexReplaceAll "\n+$" . "" }}{{ end }}
{{- end }}

{{/* Text with one final line break, unless it is blank. */}}
{{- define "@clip" }}
{{- if trim . }}{{ include "@strip" . }}{{ "\n" }}{{ end }}
{{- end }}

{{/* A value as YAML, in CUE's layout. */}}
{{- define "@marshal" }}
{{- $holder := dict "of" . }}
{{- include "@whole" $holder }}
{{- toYamlPretty $holder.of }}
{{- end }}

{{/* Reads text as YAML of any kind. fromYaml reads only maps, so the text becomes a field of one. */}}
{{- define "@parse" }}
{{- $value := . }}
{{- if has (kindOf .) (list "string" "map" "slice") }}
{{- $text := regexReplaceAll "^(\\s*#.*\n)*\\s*---(\\s|$)" (include "@text" .) "" }}
{{- $text = regexReplaceAll "(?s)\n---(\\s.*)?$" $text "\n" }}
{{- $parsed := fromYaml (print "value:" (nindent 1 $text)) }}
{{- with $parsed.Error }}{{ fail . }}{{ end }}
{{- $value = $parsed.value }}
{{- end }}
{{- toJson (list $value) }}
{{- end }}

{{/* The documents in a text. As in Helm, only the last keeps the blank lines at its end. */}}
{{- define "@parseAll" }}
{{- $documents := list }}
{{- range splitList "\n---" (print "\n" (regexReplaceAll "\\s*\n---" . "\n---")) }}
{{- if trim . }}
{{- $documents = append $documents (include "@parse" (print (regexReplaceAll "^\\s+" . "") "\n") | fromJsonArray | first) }}
{{- end }}
{{- end }}
{{- toJson (list $documents) }}
{{- end }}

{{/* Prints each object in nested lists and maps as a document. */}}
{{- define "@documents" }}
{{- if and (kindIs "map" .) (or (kindIs "string" .kind) (kindIs "string" .apiVersion)) }}
{{- /* Helm would take a mark for null out of the YAML, and the blank lines off its end. */}}
---
{{ $text := toYaml . }}{{ if regexMatch "<no value>|\\s$" $text }}{{ toJson . }}{{ else }}{{ $text }}{{ end }}
{{- else if has (kindOf .) (list "map" "slice") }}
{{- range . }}{{ include "@documents" . }}{{ end }}
{{- else if not (kindIs "invalid" .) }}
{{- fail (printf "an object has apiVersion and kind, and this is a %s" (kindOf .)) }}
{{- end }}
{{- end }}

{{/* Adds the second map's fields to the first. Anything else adds none. */}}
{{- define "@overlay" }}
{{- if kindIs "map" (last .) }}{{ range $key, $value := last . }}{{ $_ := set (first $) $key $value }}{{ end }}{{ end }}
{{- end }}

{{/* Prints the fields of some maps as one. The later key wins. */}}
{{- define "@fields" }}
{{- $fields := dict }}
{{- range . }}{{ include "@overlay" (list $fields .) }}{{ end }}
{{- toJson $fields }}
{{- end }}

{{/* Sets .fields to a map from each key of some .maps to the list of its values that are not null. */}}
{{- define "@gather" }}
{{- $fields := dict }}
{{- range $map := .maps }}
{{- if kindIs "map" $map }}
{{- range $key, $value := $map }}
{{- $all := get $fields $key | default list }}
{{- if not (kindIs "invalid" $value) }}{{ $all = append $all $value }}{{ end }}
{{- $_ := set $fields $key $all }}
{{- end }}
{{- end }}
{{- end }}
{{- $_ := set . "fields" $fields }}
{{- end }}

{{/* Merges .maps at every depth, without changing any of them. */}}
{{- define "@merged" }}
{{- $merged := dict }}
{{- range $position, $map := .maps }}
{{- range $key, $new := ternary $map dict (kindIs "map" $map) }}
{{- $old := index $merged $key }}
{{- if and (kindIs "map" $old) (kindIs "map" $new) }}
{{- $_ := include "@merged" (dict "maps" (list $old $new) "firstWins" $.firstWins) | fromJson | set $merged $key }}
{{- else if not (and $position $.firstWins (or $old (kindIs "invalid" $new))) }}{{ $_ := set $merged $key $new }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $merged }}
{{- end }}

{{/* The first value that is not empty wins, and only the first map's nulls stay. */}}
{{- define "@mergeAll" }}{{ include "@merged" (dict "maps" . "firstWins" true) }}{{ end }}

{{/* The last value wins. */}}
{{- define "@mergeOverwriteAll" }}{{ include "@merged" (dict "maps" . "firstWins" false) }}{{ end }}

{{/* Merges values that must agree wherever they meet. */}}
{{- define "@unify" }}
{{- $result := first . }}
{{- if kindIs "map" $result }}
{{- $holder := dict "maps" . }}
{{- include "@gather" $holder }}
{{- $result = dict }}
{{- range $key, $all := $holder.fields }}
{{- $_ := set $result $key (include "@unify" $all | fromJsonArray | first) }}
{{- end }}
{{- else }}
{{- range . }}{{ if ne (toJson .) (toJson $result) }}{{ fail "a field is given two values that conflict" }}{{ end }}{{ end }}
{{- end }}
{{- toJson (list $result) }}
{{- end }}

{{/* Takes a value and its defaults, and takes out the null fields of its maps. Unless the defaults are null, a null stays
unless it deletes one of them. */}}
{{- define "@prune" }}
{{- $result := first . }}
{{- $defaults := last . }}
{{- if and (kindIs "map" $result) (has (kindOf $defaults) (list "map" "invalid")) (contains ":null" (toJson $result)) }}
{{- $result = dict }}
{{- range $key, $value := first . }}
{{- if and (kindIs "map" $defaults) (not (hasKey $defaults $key)) }}{{ $_ := set $result $key $value }}
{{- else if not (kindIs "invalid" $value) }}
{{- $inner := index (ternary $defaults dict (kindIs "map" $defaults)) $key }}
{{- $_ := include "@prune" (list $value $inner) | fromJsonArray | first | set $result $key }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson (list $result) }}
{{- end }}

{{/* Takes a value and a map, and replaces each text in the value that is a key of the map. */}}
{{- define "@substitute" }}
{{- $result := first . }}
{{- $known := last . }}
{{- if kindIs "string" $result }}
{{- if hasKey $known $result }}{{ $result = get $known $result }}{{ end }}
{{- else if contains "{{" (toJson $result) }}
{{- $isMap := kindIs "map" $result }}
{{- $result = ternary dict list $isMap }}
{{- range $key, $value := first . }}
{{- $value = include "@substitute" (list $value $known) | fromJsonArray | first }}
{{- if $isMap }}{{ $_ := set $result $key $value }}{{ else }}{{ $result = append $result $value }}{{ end }}
{{- end }}
{{- end }}
{{- toJson (list $result) }}
{{- end }}

{{/* Takes a text, a dot, the top-level dot, and perhaps the results of the chart's own texts. It runs the text's actions.
The dot is the name of a template that makes it, or the only item of a list. */}}
{{- define "@tpl" }}
{{- $text := first . }}
{{- if not (contains "{{" $text) }}{{ $text }}
{{- else if and (eq (len .) 4) (hasKey (last .) $text) }}{{ include "@text" (get (last .) $text) }}
{{- else }}
{{- $holder := dict "of" (index . 1) "root" (index . 2) }}
{{- include "@context" $holder }}
{{- $result := tpl $text $holder.of }}
{{- with index (index . 2).computed "written values" }}{{ include "@probe" (list $text $holder.of . $result) }}{{ end }}
{{- $result }}
{{- end }}
{{- end }}

{{/* Takes a text, its dot, the paths of the values that the converted chart wrote, and the text's result. It refuses a text
that depends on them, which shows when they are filled or deleted. Chance would look the same. */}}
{{- define "@probe" }}
{{- $dot := index . 1 }}
{{- if and (kindIs "map" $dot) (kindIs "map" $dot.Values) (not (regexMatch "\\b(rand|gen)[A-Z]|uuidv4|now\\b" (first .))) }}
{{- range $isFilled := list true false }}
{{- $probe := set (omit $dot "Values") "Values" (deepCopy $dot.Values) }}
{{- range $path := index $ 2 }}
{{- $map := $probe.Values }}
{{- range initial $path }}{{ $map = ternary (index $map .) dict (kindIs "map" (index $map .)) }}{{ end }}
{{- $old := index $map (last $path) }}
{{- if not $isFilled }}{{ $_ := unset $map (last $path) }}
{{- else if kindIs "map" $old }}{{ $_ := set $old "written" "written" }}
{{- else }}{{ $_ := set $map (last $path) "written" }}
{{- end }}
{{- end }}
{{- if ne (tpl (first $) $probe) (last $) }}{{ fail "template text reads a value that the chart changes; write its result instead" }}{{ end }}
{{- end }}
{{- end }}
{{- end }}

{{/* The same for a value with texts in it. */}}
{{- define "@tplYaml" }}
{{- $result := toJson (list (first .)) }}
{{- if eq (len .) 4 }}{{ $result = include "@substitute" (list (first .) (last .)) }}{{ end }}
{{- if contains "{{" $result }}
{{- $result = include "@parse" (include "@tpl" (list (print (toYaml (first .)) "\n") (index . 1) (index . 2))) }}
{{- end }}
{{- $result }}
{{- end }}

{{/* The same for a value that may also be YAML in a string. */}}
{{- define "@render" }}
{{- if kindIs "string" (first .) }}{{ include "@parse" (include "@tpl" .) }}{{ else }}{{ include "@tplYaml" . }}{{ end }}
{{- end }}

{{/* The same for a named template. */}}
{{- define "@include" }}
{{- $holder := dict "of" (index . 1) "root" (index . 2) }}
{{- include "@context" $holder }}
{{- include (first .) $holder.of }}
{{- end }}

{{/* Replaces .of, which is a name or a list of one, with the dot that it stands for. */}}
{{- define "@context" }}
{{- if kindIs "string" .of }}
{{- include (print "@." .of) .root }}
{{- $_ := set . "of" (list (index .root.computed (replace "." "_" .of))) }}
{{- end }}
{{- $_ := set . "of" (first .of) }}
{{- include "@dot" . }}
{{- end }}

{{/* Makes the data in .of fit to be a template's dot: where it has Helm's objects, they become Helm's again. */}}
{{- define "@dot" }}
{{- $of := .of }}
{{- $depth := add1 .depth }}
{{- if and (has (kindOf $of) (list "map" "slice")) (le $depth 3) }}
{{- $isMap := kindIs "map" $of }}
{{- $copy := ternary dict list $isMap }}
{{- $chart := dict "root" .root "of" $of }}
{{- if and $isMap (or $of.Values (hasKey $of "Files") $of.Template) }}{{ include "@chart" $chart }}{{ end }}
{{- range $key, $value := $of }}
{{- $holder := dict "of" $value "root" $.root "depth" $depth }}
{{- $name := ternary $key "" (and $isMap (kindIs "map" $value)) }}
{{- if eq $name "Values" }}
{{- $holder = dict "of" $value "held" $chart.held "given" $chart.given }}
{{- include "@restore" $holder }}
{{- else if eq $name "Capabilities" }}{{ $_ := set $holder "of" $.root.Capabilities }}
{{- else if and (eq $name "Files") (or (hasKey $of "Capabilities") (not $value)) }}{{ $_ := set $holder "of" $chart.files }}
{{- else if and (eq $name "Template") (not $value.Name) }}
{{- $_ := set $holder "of" (dict "BasePath" $value.BasePath "Name" $.root.Template.Name) }}
{{- else if eq $name "Subcharts" }}{{ include "@dot" (set $holder "depth" 0) }}
{{- else if and (has (kindOf $value) (list "map" "slice")) (not (has $name (list "Chart" "Release"))) }}{{ include "@dot" $holder }}
{{- end }}
{{- if $isMap }}{{ $_ := set $copy $key $holder.of }}{{ else }}{{ $copy = append $copy $holder.of }}{{ end }}
{{- end }}
{{- $_ := set . "of" $copy }}
{{- end }}
{{- end }}

{{/* Finds the chart that the dot .of belongs to. Sets its .files, and its values as .held here and as .given by Helm. */}}
{{- define "@chart" }}
{{- $chart := .root }}
{{- $held := .root.Values }}
{{- $given := index .root.computed "given values" }}
{{- $path := "" }}
{{- if kindIs "map" .of.Template }}{{ $path = toString .of.Template.BasePath }}{{ end }}
{{- if hasPrefix "@/charts/" $path }}
{{- range trimPrefix "@/charts/" $path | trimSuffix "/templates" | splitList "/charts/" }}
{{- $chart = index ($chart.Subcharts | default dict) . | default dict }}
{{- $held = index $held . | default dict }}
{{- $given = index $given . | default dict }}
{{- end }}
{{- end }}
{{- $_ := set . "files" $chart.Files }}
{{- $_ := set . "held" $held }}
{{- $_ := set . "given" $given }}
{{- end }}

{{/* Wherever the values .of are still as they were .held, replaces them with what Helm had .given. */}}
{{- define "@restore" }}
{{- if deepEqual .of .held }}{{ $_ := set . "of" .given }}
{{- else if and (kindIs "map" .of) (kindIs "map" .held) (kindIs "map" .given) }}
{{- $restored := dict }}
{{- range $key, $value := .given }}{{ if not (hasKey $.held $key) }}{{ $_ := set $restored $key $value }}{{ end }}{{ end }}
{{- range $key, $value := .of }}
{{- $holder := dict "of" $value "held" (index $.held $key) "given" (index $.given $key) }}
{{- if hasKey $.held $key }}{{ include "@restore" $holder }}{{ end }}
{{- if or (not (kindIs "invalid" $holder.of)) (and (hasKey $.given $key) (kindIs "invalid" $holder.given)) }}
{{- $_ := set $restored $key $holder.of }}
{{- end }}
{{- end }}
{{- $_ := set . "of" $restored }}
{{- end }}
{{- end }}

{{/* The parts of a version. */}}
{{- define "@semver" }}
{{- $version := semver . }}
{{- $numbers := dict "Major" $version.Major "Minor" $version.Minor "Patch" $version.Patch }}
{{- merge $numbers (dict "Prerelease" $version.Prerelease "Metadata" $version.Metadata "Original" .) | toJson }}
{{- end }}

{{/* Numbers or texts in ascending order. */}}
{{- define "@sort" }}
{{- $sorted := list }}
{{- range $new := . }}
{{- $before := list }}
{{- $after := list }}
{{- range $sorted }}
{{- $isLater := and (kindIs "string" .) (gt . $new) | or (gt (float64 .) (float64 $new) | and (not (kindIs "string" .))) }}
{{- if $isLater }}{{ $after = append $after . }}{{ else }}{{ $before = append $before . }}{{ end }}
{{- end }}
{{- $sorted = concat (append $before $new) $after }}
{{- end }}
{{- toJson (list $sorted) }}
{{- end }}

{{/* Takes "sum", "product", "max" or "min", and a list of numbers. */}}
{{- define "@reduce" }}
{{- $result := get (dict "sum" 0 "product" 1 "max" (first (last .)) "min" (first (last .))) (first .) }}
{{- range last . }}
{{- $all := dict "sum" (addf $result .) "product" (mulf $result .) "max" (maxf $result .) "min" (minf $result .) }}
{{- $result = get $all (first $) }}
{{- end }}
{{- toJson (list $result) }}
{{- end }}

{{/* The bytes that hexadecimal digits stand for. Only the parser of URLs can make any byte. */}}
{{- define "@unhex" }}
{{- (urlParse (print "/x" (regexReplaceAll ".." . "%$0"))).path | trimPrefix "/x" }}
{{- end }}

{{/* Takes a namespace and a name, and gives their UUID of version 5. */}}
{{- define "@uuidv5" }}
{{- $sum := sha1sum (print (include "@unhex" (replace "-" "" (first .))) (last .)) }}
{{- $digit := index (splitList (substr 16 17 $sum) "0123456789abcdef") 0 | len }}
{{- $variant := index (list "8" "9" "a" "b") (mod $digit 4) }}
{{- printf "%s-%s-5%s-%s%s-%s" (substr 0 8 $sum) (substr 8 12 $sum) (substr 13 16 $sum) $variant (substr 17 20 $sum) (substr 20 32 $sum) }}
{{- end }}

{{/* Takes the values and a map of marked keys. A key with "!" gets the value here if it was deleted, or is refused
if that is null; "+" has several such keys. One with "?" is only looked into, "*" takes out nulls, and "-" those of some keys. */}}
{{- define "@fill" }}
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
{{- if and (kindIs "map" $value) (kindIs "map" $blank) }}{{ include "@fill" (list $value $blank) }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the values and some defaults, and adds those that the values lack. A null deletes its default. A map with the
key "" is in values.yaml too, so if the values lack it, the user has deleted it. */}}
{{- define "@underlay" }}
{{- $values := first . }}
{{- range $key, $default := omit (last .) "" }}
{{- $value := index $values $key }}
{{- if not (hasKey $values $key) }}
{{- if not (and (kindIs "map" $default) (hasKey $default "")) }}{{ $_ := set $values $key $default }}{{ end }}
{{- else if kindIs "invalid" $value }}{{ $_ := unset $values $key }}
{{- else if and (kindIs "map" $value) (kindIs "map" $default) }}{{ include "@underlay" (list $value $default) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a value, its rules and its path. It converts and limits what is inside the value, and limits the value. The rules
are words, or a map: "." has the words, "/KEY" is a field, "+KEY KEY" are several, "*" is any item, and "=" is a default that is always allowed. */}}
{{- define "@read" }}
{{- $value := first . }}
{{- $rules := index . 1 }}
{{- if kindIs "string" $rules }}{{ $rules = dict "." $rules }}{{ end }}
{{- if not (or (kindIs "invalid" $value) (and (hasKey $rules "=") (eq (toJson $value) (get $rules "=")))) }}
{{- range $marked, $inner := $rules }}
{{- $key := substr 1 -1 $marked }}
{{- if eq $marked "." }}{{ include "@limit" (list $value (splitList " " $inner) (last $)) }}
{{- else if and (eq $marked "*") (has (kindOf $value) (list "map" "slice")) }}
{{- range $index, $item := $value }}{{ include "@read" (list $item $inner (printf "%s.%v" (last $) $index)) }}{{ end }}
{{- else if and (kindIs "map" $value) (not (has $marked (list "*" "="))) }}
{{- $words := $inner }}
{{- if kindIs "map" $inner }}{{ $words = get $inner "." }}{{ end }}
{{- range $key := ternary (splitList " " $key) (list $key) (hasPrefix "+" $marked) }}
{{- if hasKey $value $key }}
{{- if hasPrefix ":" $words }}{{ include "@convert" (list $value $key (splitList " " $words)) }}{{ end }}
{{- include "@read" (list (index $value $key) $inner (print (last $) "." $key)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a map, a key and words, and replaces a value that stands for one of another kind. The first word has the
kinds that stand for themselves. */}}
{{- define "@convert" }}
{{- $map := first . }}
{{- $key := index . 1 }}
{{- $words := last . }}
{{- $value := index $map $key }}
{{- $kind := regexReplaceAll "^(int|float).*" (kindOf $value) "number" }}
{{- $text := ternary $value "" (eq $kind "string") }}
{{- if has (print "=" $text) $words }}{{ $_ := set $map $key (get (dict "true" true "false" false "0" 0.0) $text) }}
{{- else if and (has "digits" $words) (regexMatch "^-?[1-9][0-9]{0,17}$" $text) }}{{ $_ := set $map $key (float64 $text) }}
{{- else if and (has "default" $words) (not $value) }}{{ $_ := unset $map $key }}
{{- else if and (has "blank" $words) (deepEqual $value "") }}{{ $_ := unset $map $key }}
{{- else if and (has "switch" $words) (has "full" $words) (eq $kind "map") (not $value) }}{{ $_ := unset $map $key }}
{{- else if or (eq $kind "invalid") (contains $kind (first $words)) }}
{{- else if and (has "switch" $words) (not $value) }}{{ $_ := unset $map $key }}
{{- else if has "truth" $words }}{{ $_ := set $map $key (not (empty $value)) }}
{{- else if has "text" $words }}{{ $_ := set $map $key (include "@text" $value) }}
{{- end }}
{{- end }}

{{/* Takes a value, words and its path. It refuses a value that YAML would have read as something else, where the words say
that it was printed. */}}
{{- define "@limit" }}
{{- $value := first . }}
{{- $words := index . 1 }}
{{- $broken := list }}
{{- if kindIs "string" $value }}
{{- $marks := dict "filled" "^$" "inline" "[\n\r]| #|: |[: ]$" "doubleQuoted" "[\"\\\\\n\r]" "singleQuoted" "['\n\r]" }}
{{- $marks = merge $marks (dict "gap" "^$|^ |[\n\r]| #|: |[: ]$" "margin" "\\S\\s*[^\\S\n]\n*$" "cut" " " "line" "\n " "flush" "^\n* " "format" "%") }}
{{- if and (has "bare" $words) (not (hasKey (fromYaml (print "value: " $value)) "value")) }}{{ $broken = list "bare" }}{{ end }}
{{- if and $value (has "leading" $words) (not (hasPrefix "{{" $value)) }}
{{- $start := print (regexFind "(?s)^..?" $value) "x" }}
{{- if not (deepEqual (fromYaml (print "value:" (nindent 1 $start))).value $start) }}{{ $broken = list "leading" }}{{ end }}
{{- end }}
{{- range $words }}{{ if and (hasKey $marks .) (regexMatch (get $marks .) $value) }}{{ $broken = append $broken . }}{{ end }}{{ end }}
{{- if and $value (or (has "plain" $words) (has "yaml" $words)) }}
{{- $read := (fromYaml (print "value:" (nindent 1 $value))).value }}
{{- if and (has "plain" $words) (not (deepEqual $read $value)) }}{{ $broken = append $broken "plain" }}{{ end }}
{{- if has "yaml" $words }}{{ $value = ternary "" $read (contains "{{" $value) }}{{ end }}
{{- end }}
{{- else if has (kindOf $value) (list "map" "slice") }}
{{- if and $value (has "plain" $words) }}{{ $broken = list "plain" }}{{ end }}
{{- if and (kindIs "map" $value) (not $value) (has "full" $words) }}{{ $broken = list "full" }}{{ end }}
{{- if and (kindIs "map" $value) (has "noMap" $words) }}{{ $broken = list "noMap" }}{{ end }}
{{- /* Go prints a list or a map with the texts in it. */}}
{{- range $word := $words }}
{{- if has $word (list "gapless" "gap" "inline" "doubleQuoted" "singleQuoted" "format") }}
{{- range $value }}{{ include "@limit" (list . (list (trimSuffix "less" $word)) (last $)) }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- if and $value (has "list" $words) (not (kindIs "slice" $value)) }}{{ $broken = list "list" }}{{ end }}
{{- if and $value (has "map" $words) (not (kindIs "map" $value)) }}{{ $broken = list "map" }}{{ end }}
{{- if and $value (has "block" $words) (not (has (kindOf $value) (list "map" "slice"))) }}{{ $broken = list "block" }}{{ end }}
{{- if and (not (kindIs "invalid" $value)) (has "closed" $words) }}{{ $broken = list "closed" }}{{ end }}
{{- if has "last" $words }}
{{- $text := toYaml (list $value) }}
{{- if not (deepEqual (fromYamlArray $text) (fromYamlArray (print $text "\n"))) }}{{ $broken = list "last" }}{{ end }}
{{- end }}
{{- if has "final" $words }}
{{- $text := toYaml (list $value) }}
{{- if not (deepEqual (fromYamlArray (print (trim $text) "\n")) (fromYamlArray (print $text "\n"))) }}{{ $broken = list "final" }}{{ end }}
{{- end }}
{{- with first $broken }}
{{- $needs := dict "last" "must not end in a line break" "final" "must not end in a blank line" "margin" "must not end in a space" "block" "must be a list or a map" "closed" "cannot be set" "list" "must be a list" "map" "must be a map" "noMap" "must not be a map" "filled" "must not be empty" "full" "must keep a key" "format" "must not hold a %" }}
{{- fail (printf "%s %s" (trimPrefix "." (last $)) (get $needs . | default "has text that YAML would read as something else here")) }}
{{- end }}
{{- end }}
