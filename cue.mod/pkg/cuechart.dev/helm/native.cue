package helm

import (
	"encoding/json"
	"strings"
)

// Runs text as a Go template. `known` holds the results of the chart's own texts; any other text
// with an action needs cuechart.
Tpl: {
	text:    _
	context: _
	known: {...}
	out: [for given in json.Unmarshal(json.Marshal([{data: text, results: known}])) {
		[
			if !strings.Contains(given.data, "{{") {given.data},
			if given.results[given.data] != _|_ {given.results[given.data]},
			_needsCuechart["to run template actions in values"],
		][0]
	}][0] @native(text, context, known)
}

// Runs every string in a value as a Go template.
TplYaml: {
	of:      _
	context: _
	known: {...}
	out: [for given in json.Unmarshal(json.Marshal([{data: of, results: known}])) {
		let source = json.Marshal(given.data)
		[
			if !strings.Contains(source, "{{") {given.data},
			if strings.HasPrefix(source, "{") {
				for key, value in given.data {
					((Tpl & {text: key, known: given.results}).out): (TplYaml & {of: value, known: given.results}).out
				}
			},
			if strings.HasPrefix(source, "[") {[for item in given.data {(TplYaml & {of: item, known: given.results}).out}]},
			(Tpl & {text: given.data, known: given.results}).out,
		][0]
	}][0] @native(of, context, known)
}

// Runs a value that may be data, or YAML in a string, as a Go template, and gives data.
Render: {
	of:      _
	context: _
	known: {...}
	out: [for given in json.Unmarshal(json.Marshal([{data: of, results: known}])) {
		[
			if (given.data & string) != _|_ {(Parse & {s: (Tpl & {text: given.data, known: given.results}).out}).out},
			(TplYaml & {of: given.data, known: given.results}).out,
		][0]
	}][0] @native(of, context, known)
}

// Runs a named template that was not converted.
Include: {
	name:    _
	context: _
	out:     _needsCuechart["to run the template \(name)"] @native(name, context)
}

// Renders the chart in a folder of the package, with the package's meta and values. It gives objects, crds and notes.
Chart: {
	folder: _
	out:    _needsCuechart["to render the chart in \(folder)"] @native(folder)
}

// Calls a template function that CUE has no counterpart for. Calls that draw random values give the
// same result when they have the same id.
Native: {
	function: _
	args: [...]
	id:  *"" | string
	out: _needsCuechart["to call \(function)\(*_input[function] | "")\([if id != "" {", or else release.drawn[\(json.Marshal(id))]"}, ""][0])"] @native(function, args, id)
}

_input: {lookup: ", or else cluster.objects", now: ", or else release.time"}

// Selecting from this fails with a message, and only when the result is needed.
_needsCuechart: {}
