package helm

import (
	"encoding/json"
	"encoding/yaml"
	"regexp"
	"strings"
)

// What YAML makes of a value that is printed without quotes: "8080" becomes a number, and "" null.
Scalar: {
	of: _
	out: [
		if (KindOf & {"of": of}).out =~ "^(bool|float64|invalid)$" {of},
		(Parse & {s: (Text & {"of": of}).out}).out,
	][0] @native(of)
}

// One YAML document as data. As in Helm, words such as yes and off are booleans.
Parse: {
	s: _
	let text = strings.TrimSpace(s)
	out: [
		if regexp.ReplaceAll(#"(?m)^\s*#.*$|\s"#, s, "") == "" {null},
		if text =~ "^(y|Y|yes|Yes|YES|on|On|ON)$" {true},
		if text =~ "^(n|N|no|No|NO|off|Off|OFF)$" {false},
		yaml.Unmarshal(s),
	][0] @native(s)
}

// The documents in a text, split as Helm splits them.
ParseAll: {
	s: _
	out: [for text in strings.Split("\n"+s, "\n---") {(Parse & {"s": text}).out}] @native(s)
}

// A value as YAML, with sorted keys and no final line break. The layout of lists and long strings
// is CUE's here, and Helm's under cuechart.
ToYaml: {
	of: _
	out: strings.TrimSuffix(yaml.Marshal((_sorted & {"of": of}).out), "\n") @native(of)
}

// A value as JSON, with sorted keys.
ToJson: {
	of: _
	let text = json.Marshal((_sorted & {"of": of}).out)
	out: strings.Replace(strings.Replace(strings.Replace(text, "<", #"\u003c"#, -1), ">", #"\u003e"#, -1), "&", #"\u0026"#, -1) @native(of)
}

_sorted: {
	of: _
	let kind = (KindOf & {"of": of}).out
	out: [
		if kind == "map" {{for key in (Keys & {"of": of}).out {(key): (_sorted & {"of": of[key]}).out}}},
		if kind == "slice" {[for item in of {(_sorted & {"of": item}).out}]},
		of,
	][0]
}
