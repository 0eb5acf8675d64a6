package helm

import (
	"encoding/json"
	"encoding/yaml"
	"list"
	"regexp"
	"strings"
)

// What YAML makes of a value that is printed without quotes: "8080" becomes a number, and "" null.
Scalar: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		let text = json.Marshal(data)
		[if text =~ #"^["\[{]"# {(Parse & {s: (Text & {"of": data}).out}).out}, data][0]
	}][0] @native(of)
}

// One YAML document as data. As in Helm, words such as yes and off are booleans.
Parse: {
	s: _
	out: [
		if regexp.ReplaceAll(#"(?m)^\s*#.*$|\s"#, s, "") == "" {null},
		if strings.TrimSpace(s) =~ "^(y|Y|yes|Yes|YES|on|On|ON)$" {true},
		if strings.TrimSpace(s) =~ "^(n|N|no|No|NO|off|Off|OFF)$" {false},
		yaml.Unmarshal(s),
	][0] @native(s)
}

// The documents in a text, split as Helm splits them.
ParseAll: {
	s: _
	let texts = strings.Split("\n"+s, "\n---")

	// Only the last keeps the blank lines at its end, which a block scalar may take in.
	out: [for index, text in texts if strings.TrimSpace(text) != "" {
		let own = [if index < len(texts)-1 {strings.TrimSpace(text)}, strings.TrimLeft(text, " \t\r\n")][0]
		(Parse & {"s": own + "\n"}).out
	}] @native(s)
}

// Text as a map. If it is none, the map has one key, Error, whose text is Helm's under cuechart.
FromYaml: {
	s: _
	out: [for text in json.Unmarshal(json.Marshal([s])) {
		(_as & {of: *(Parse & {"s": text}).out | false, empty: {}, failure: Error: "not a YAML map"}).out
	}][0] @native(s)
}
FromJson: {
	s: _
	out: [for text in json.Unmarshal(json.Marshal([s])) {
		(_as & {of: *json.Unmarshal(text) | false, empty: {}, failure: Error: "not a JSON map"}).out
	}][0] @native(s)
}

// Text as a list. If it is none, the list holds a message.
FromYamlArray: {
	s: _
	out: [for text in json.Unmarshal(json.Marshal([s])) {
		(_as & {of: *(Parse & {"s": text}).out | false, empty: [], failure: ["not a YAML list"]}).out
	}][0] @native(s)
}
FromJsonArray: {
	s: _
	out: [for text in json.Unmarshal(json.Marshal([s])) {
		(_as & {of: *json.Unmarshal(text) | false, empty: [], failure: ["not a JSON list"]}).out
	}][0] @native(s)
}

_as: {
	of:      _
	empty:   _
	failure: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[if data == null {empty}, if (KindOf & {"of": data}).out == (KindOf & {"of": empty}).out {data}, failure][0]
	}][0]
}

// A value as YAML, with sorted keys and no final line break. The layout of lists and long strings
// is CUE's here, and Helm's under cuechart.
ToYaml: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		strings.TrimSuffix(yaml.Marshal((_sorted & {"of": data}).out), "\n")
	}][0] @native(of)
}

// A map or a list after toYaml and fromYaml. If its last text ends in a line break, that is lost.
Reread: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[
			if json.Marshal(data) =~ #"^[\[{].*\\n""# {yaml.Unmarshal((ToYaml & {"of": data}).out)},
			data,
		][0]
	}][0] @native(of)
}

// A value as JSON, with sorted keys.
ToJson: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		let text = json.Marshal((_sorted & {"of": data}).out)
		strings.Replace(strings.Replace(strings.Replace(text, "<", #"\u003c"#, -1), ">", #"\u003e"#, -1), "&", #"\u0026"#, -1)
	}][0] @native(of)
}

_sorted: {
	of: _
	out: [
		if (of & {}) != _|_ {{for key in list.SortStrings([for name, _ in of {name}]) {(key): (_sorted & {"of": of[key]}).out}, {}}},
		if (of & [...]) != _|_ {[for item in of {(_sorted & {"of": item}).out}]},
		of,
	][0]
}
