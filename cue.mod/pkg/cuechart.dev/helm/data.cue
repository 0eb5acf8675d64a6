package helm

import (
	"encoding/json"
	"list"
	"strings"
)

// Go's name for the kind of a value. Helm reads every number in a values file as a float64.
KindOf: {
	of: _
	// Unifying with a type would pick among a value's alternatives, and not take its default.
	out: *_kinds[strings.SliceRunes(json.Marshal(of), 0, 1)] | "float64" @native(of)
}

_kinds: {"{": "map", "[": "slice", "\"": "string", t: "bool", f: "bool", n: "invalid"}

// Go's name for the type of a value.
TypeOf: {
	of: _
	let kind = (KindOf & {"of": of}).out
	out: *{map: "map[string]interface {}", slice: "[]interface {}", invalid: "<nil>"}[kind] | kind
}

// Whether a template's `if` takes the value: it is not null, false, zero or empty.
Truthy: {
	of: _
	out: [
		if (KindOf & {"of": of}).out == "map" {len([for value in of if value != null {true}]) > 0},
		of != null && of != false && of != 0 && of != "" && of != [],
	][0] @native(of)
}

// A map without its null fields; anything else gives an empty map.
Map: {
	of: _
	out: {
		if (KindOf & {"of": of}).out == "map" for key, value in of if value != null {(key): value}
	} @native(of)
}

// A list as it is; anything else gives an empty list.
List: {
	of: _
	out: [if (KindOf & {"of": of}).out == "slice" for item in of {item}] @native(of)
}

// The value without null fields, at any depth.
Prune: {
	of: _
	let kind = (KindOf & {"of": of}).out
	out: [
		if kind == "map" {{for key, value in of if value != null {(key): (Prune & {"of": value}).out}}},
		if kind == "slice" {[for item in of {(Prune & {"of": item}).out}]},
		of,
	][0] @native(of)
}

// A map's keys, in the order that `range` visits them.
Keys: {
	of: _
	out: list.SortStrings([for key, _ in (Map & {"of": of}).out {key}]) @native(of)
}

// The keys and values that `range` visits: of a map, a list, or the numbers below a count.
Entries: {
	of: _
	let kind = (KindOf & {"of": of}).out
	out: [
		if kind == "map" for name in (Keys & {"of": of}).out {key: name, value: of[name]},
		if kind == "slice" for index, item in of {key: index, value: item},
		if kind == "float64" for index in (Until & {n: of}).out {key: index, value: index},
	] @native(of)
}

// The values that `range` visits.
Values: {
	of: _
	out: [for entry in (Entries & {"of": of}).out {entry.value}] @native(of)
}

// The number of a map's keys, a list's items or a string's bytes.
Len: {
	of: _
	let kind = (KindOf & {"of": of}).out
	out: [if kind == "slice" || kind == "string" {len(of)}, len((Map & {"of": of}).out)][0] @native(of)
}

// Joins maps as YAML joins repeated keys: the later one wins.
Overlay: {
	maps: [...]
	let filled = [for map in maps {(Map & {of: map}).out}]
	out: {
		for map in filled for key, _ in map {
			(key): (Last & {of: [for other in filled if other[key] != _|_ {other[key]}]}).out
		}
	} @native(maps)
}

// Joins lines of YAML: into a list if any of them is one, and otherwise into a map.
Splice: {
	parts: [...]
	let lists = [for part in parts if (KindOf & {of: part}).out == "slice" {part}]
	out: [if len(lists) > 0 {list.Concat(lists)}, (Overlay & {maps: parts}).out][0] @native(parts)
}

// Merges maps at every depth. The first value that is not empty wins.
Merge: {
	maps: [...]
	let filled = [for map in maps {(Map & {of: map}).out}]
	out: {
		for map in filled for key, _ in map {
			let all = [for other in filled if other[key] != _|_ {other[key]}]
			let first = [for value in all if (Truthy & {of: value}).out {value}, all[len(all)-1]][0]
			(key): [if (KindOf & {of: first}).out == "map" {(Merge & {"maps": all}).out}, first][0]
		}
	} @native(maps)
}

// Merges maps at every depth. The last value wins.
MergeOverwrite: {
	maps: [...]
	let filled = [for map in maps {(Map & {of: map}).out}]
	out: {
		for map in filled for key, _ in map {
			let all = [for other in filled if other[key] != _|_ {other[key]}]
			let last = all[len(all)-1]
			(key): [if (KindOf & {of: last}).out == "map" {(MergeOverwrite & {"maps": all}).out}, last][0]
		}
	} @native(maps)
}

// A map without some keys.
Omit: {
	of: _
	keys: [...]
	out: {for key, value in (Map & {"of": of}).out if !list.Contains(keys, key) {(key): value}} @native(of, keys)
}

// A map with only some keys.
Pick: {
	of: _
	keys: [...]
	out: {for key, value in (Map & {"of": of}).out if list.Contains(keys, key) {(key): value}} @native(of, keys)
}

// A list without its repeated items.
Uniq: {
	of: [...]
	out: [for index, item in of if !list.Contains(list.Take(of, index), item) {item}] @native(of)
}

// A list without some items.
Without: {
	of: [...]
	items: [...]
	out: [for item in of if !list.Contains(items, item) {item}] @native(of, items)
}

// A list without its empty items.
Compact: {
	of: [...]
	out: [for item in of if (Truthy & {"of": item}).out {item}]
}

// A list's items as sorted strings.
SortAlpha: {
	of: [...]
	out: list.SortStrings([for item in of if item != null {(Text & {"of": item}).out}])
}

// A list's last item, or null.
Last: {
	of: [...]
	out: [if len(of) > 0 {of[len(of)-1]}, null][0]
}

// A list without its first item.
Rest: {
	of: [...]
	out: [for index, item in of if index > 0 {item}]
}

// A list without its last item.
Initial: {
	of: [...]
	out: [for index, item in of if index < len(of)-1 {item}]
}
