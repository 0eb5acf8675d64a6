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
	out: [
		if !strings.Contains(text, "{{") {text},
		if known[text] != _|_ {known[text]},
		_needsCuechart["to run template actions in values"],
	][0] @native(text, context, known)
}

// Runs every string in a value as a Go template.
TplYaml: {
	of:      _
	context: _
	known: {...}
	let kind = (KindOf & {"of": of}).out
	out: [
		if !strings.Contains(json.Marshal(of), "{{") {of},
		if kind == "map" {{for key, value in of {((Tpl & {text: key, "known": known}).out): (TplYaml & {"of": value, "known": known}).out}}},
		if kind == "slice" {[for item in of {(TplYaml & {"of": item, "known": known}).out}]},
		(Tpl & {text: of, "known": known}).out,
	][0] @native(of, context, known)
}

// Runs a named template that was not converted.
Include: {
	name:    _
	context: _
	out:     _needsCuechart["to run the template \(name)"] @native(name, context)
}

// Calls a template function that CUE has no counterpart for. Calls that draw random values give the
// same result when they have the same id.
Native: {
	function: _
	args: [...]
	id:  *"" | string
	out: _needsCuechart["to call \(function)"] @native(function, args, id)
}

// Selecting from this fails with a message, and only when the result is needed.
_needsCuechart: {}
