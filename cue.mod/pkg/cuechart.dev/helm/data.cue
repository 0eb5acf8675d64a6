package helm

import (
	"encoding/json"
	"list"
	"strings"
)

// These functions start with `for data in json.Unmarshal(json.Marshal([of]))`. That takes the
// argument's defaults and finishes its conditional fields, once and before anything else. Without it
// the stock cue evaluates the argument again in each inner call, and fails on a call within a call
// of the same function. A struct of nothing but comprehensions embeds `{}`, or the stock cue may
// not take it for a struct when it is empty.

// A value as plain data. Each round of a loop starts from the last one's state this way, or the stock cue
// would take the chain of states for a cycle.
Data: {
	of:  _
	out: json.Unmarshal(json.Marshal(of)) @native(of)
}

// Go's name for the kind of a value. Helm reads every number in a values file as a float64.
KindOf: {
	of:  _
	out: _kinds[strings.SliceRunes(json.Marshal([of]), 1, 2)] @native(of)
}

_kinds: {
	"{": "map", "[": "slice", "\"": "string", t: "bool", f: "bool", n: "invalid"
	for start in strings.Split("-0123456789", "") {(start): "float64"}
}

// Go's name for the type of a value.
TypeOf: {
	of: _
	out: [for kind in [(KindOf & {"of": of}).out] {
		*{map: "map[string]interface {}", slice: "[]interface {}", invalid: "<nil>"}[kind] | kind
	}][0]
}

// Whether a template's `if` takes the value: it is not null, false, zero or empty.
Truthy: {
	of: _
	out: json.Marshal([of]) !~ #"^\[(\#(_zero))\]$"# @native(of)
}

// Whether a template's `if` takes each of some keys of a map, any of which may be missing. The key
// "tls.enabled" gives `tls: enabled: true`.
Truths: {
	of: _
	keys: [...string]
	out: [for given in json.Unmarshal(json.Marshal([{data: of, paths: keys}])) {
		for path in given.paths
		let steps = strings.SplitN(path, ".", 2)
		let field = [if (given.data & {}) != _|_ if given.data[steps[0]] != _|_ {given.data[steps[0]]}, null][0] {
			if len(steps) == 1 {(steps[0]): json.Marshal(field) !~ _empty}
			if len(steps) == 2 {(steps[0]): (Truths & {of: field, keys: [steps[1]]}).out}
		}
		{}
	}][0] @native(of, keys)
}

_zero:  #"null|false|-?0([.]0*)?|""|\[\]|\{\}"#
_empty: "^(\(_zero))$"

// A map as it is; anything else gives an empty map.
Map: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[if (data & {}) != _|_ {data}, {}][0]
	}][0] @native(of)
}

// A list as it is; anything else gives an empty list.
List: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[if (data & [...]) != _|_ {data}, []][0]
	}][0] @native(of)
}

// Values without their deleted defaults: the null fields of maps outside lists. Unless `defaults` is
// null, it keeps a null that deletes none of them.
Prune: {
	of:       _
	defaults: _
	out: [for given in json.Unmarshal(json.Marshal([{data: of, known: defaults}])) {
		[
			if (given.data & {}) != _|_ && (given.known & ({} | null)) != _|_ && strings.Contains(json.Marshal(given.data), ":null") {
				for key, value in given.data {
					let isNew = (given.known & {}) != _|_ && given.known[key] == _|_
					if isNew {(key): value}
					if !isNew && value != null {(key): (Prune & {of: value, defaults: [if given.known[key] != _|_ {given.known[key]}, null][0]}).out}
				}
				{}
			},
			given.data,
		][0]
	}][0] @native(of, defaults)
}

// A map's keys, in the order that `range` visits them.
Keys: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		list.SortStrings([if (data & {}) != _|_ for key, _ in data {key}])
	}][0] @native(of)
}

// The keys and values that `range` visits: of a map, a list, or the numbers below a count.
Entries: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[
			if (data & {}) != _|_ for name in list.SortStrings([for name, _ in data {name}]) {key: name, value: data[name]},
			if (data & [...]) != _|_ for index, item in data {key: index, value: item},
			if (data & >0) != _|_ for index in list.Range(0, data, 1) {key: index, value: index},
		]
	}][0] @native(of)
}

// The values that `range` visits.
Values: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[for entry in (Entries & {"of": data}).out {entry.value}]
	}][0] @native(of)
}

// The number of a map's keys, a list's items or a string's bytes.
Len: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[if (data & (null | bool | number)) == _|_ {len(data)}, 0][0]
	}][0] @native(of)
}

// Joins maps as YAML joins repeated keys: the later one wins.
Overlay: {
	maps: [...]
	out: [for data in json.Unmarshal(json.Marshal([maps])) {
		let all = [for map in data if (map & {}) != _|_ {map}]
		for key, _ in {for map in all for key, _ in map {(key): true}} {
			(key): [for map in list.Reverse(all) for own, value in map if own == key {value}][0]
		}
		{}
	}][0] @native(maps)
}

// Joins lines of YAML: into a list if any of them is one, and otherwise into a map.
Splice: {
	parts: [...]
	out: [for all in json.Unmarshal(json.Marshal([parts])) {
		let lists = [for part in all if (part & [...]) != _|_ {part}]
		[if len(lists) > 0 {list.Concat(lists)}, (Overlay & {maps: all}).out][0]
	}][0] @native(parts)
}

// Merges maps at every depth. The first value that is not empty wins, and only the first map's nulls stay.
Merge: {
	maps: [...]
	out: [for data in json.Unmarshal(json.Marshal([maps])) {
		let all = [for map in data {[if (map & {}) != _|_ {map}, {}][0]}]
		for key, _ in {for index, map in all for key, value in map if index == 0 || value != null {(key): true}} {
			let given = [for map in all if (*map[key] | null) != null {map[key]}]
			let winner = [for value in given if json.Marshal(value) !~ _empty {value}, for value in list.Reverse(given) {value}, null][0]
			let inner = [for value in given if (value & {}) != _|_ {value}]
			(key): [if len(inner) > 1 if (winner & {}) != _|_ {(Merge & {"maps": inner}).out}, winner][0]
		}
		{}
	}][0] @native(maps)
}

// Merges maps at every depth. The last value wins, even null.
MergeOverwrite: {
	maps: [...]
	out: [for data in json.Unmarshal(json.Marshal([maps])) {
		let all = [for map in data if (map & {}) != _|_ {map}]
		for key, _ in {for map in all for key, _ in map {(key): true}} {
			let given = [for map in all for own, value in map if own == key {value}]
			let inner = list.Drop(given, list.Max([0, for index, value in given if (value & {}) == _|_ {index + 1}]))
			(key): [if len(inner) > 1 {(MergeOverwrite & {"maps": inner}).out}, given[len(given)-1]][0]
		}
		{}
	}][0] @native(maps)
}

// A map without some keys.
Omit: {
	of: _
	keys: [...]
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		if (data & {}) != _|_ for key, value in data if !list.Contains(keys, key) {(key): value}
		{}
	}][0] @native(of, keys)
}

// A map with only some keys.
Pick: {
	of: _
	keys: [...]
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		if (data & {}) != _|_ for key, value in data if list.Contains(keys, key) {(key): value}
		{}
	}][0] @native(of, keys)
}

// A list without its repeated items.
Uniq: {
	of: [...]
	out: [for all in json.Unmarshal(json.Marshal([of])) {
		[for index, item in all if !list.Contains(list.Take(all, index), item) {item}]
	}][0] @native(of)
}

// A list without some items.
Without: {
	of: [...]
	items: [...]
	out: [for item in json.Unmarshal(json.Marshal([of]))[0] if !list.Contains(items, item) {item}] @native(of, items)
}

// A list without its empty items.
Compact: {
	of: [...]
	out: [for item in of if json.Marshal(item) !~ _empty {item}]
}

// A list's items as sorted strings.
SortAlpha: {
	of: [...]
	out: list.SortStrings([for item in json.Unmarshal(json.Marshal([of]))[0] if item != null {(Text & {"of": item}).out}])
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
