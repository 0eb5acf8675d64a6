package helm

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"list"
	"path"
	"regexp"
	"strings"
)

// What {{ . }} prints: nothing for null.
Text: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[
			if data == null {""},
			if (data & ([...] | {})) != _|_ {(ToString & {"of": data}).out},
			"\(of)",
		][0]
	}][0] @native(of)
}

// What `toString` and %v print.
ToString: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[
			if data == null {"<nil>"},
			if (data & [...]) != _|_ {"[\(strings.Join([for item in data {(ToString & {"of": item}).out}], " "))]"},
			if (data & {}) != _|_ {
				let texts = {for key, value in data {(key): (ToString & {"of": value}).out}, {}}
				let keys = list.SortStrings([for key, _ in data {key}])
				"map[\(strings.Join([for key in keys {"\(key):\(texts[key])"}], " "))]"
			},
			"\(data)",
		][0]
	}][0] @native(of)
}

// Go's printf for the verbs %s and %v. Given anything but a string, %s says so in its output.
Printf: {
	format: _
	args: [...]
	out: [for all in json.Unmarshal(json.Marshal([args])) {
		let pieces = *regexp.FindAll("%.|[^%]+", format, -1) | []
		strings.Join([for index, piece in pieces {
			let arg = all[len([for earlier in list.Take(pieces, index) if earlier == "%s" || earlier == "%v" {true}])]
			[
				if piece == "%%" {"%"},
				if piece != "%s" && piece != "%v" {piece},
				if piece == "%s" if arg == null {"%!s(<nil>)"},
				if piece == "%s" {(ToString & {of: (_typed & {of: arg}).out}).out},
				(ToString & {of: arg}).out,
			][0]
		}], "")
	}][0] @native(format, args)
}

// A value whose booleans and numbers are the texts that %s makes of them.
_typed: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[
			if (data & (bool | number)) != _|_ {"%!s(\((KindOf & {"of": data}).out)=\(data))"},
			if (data & [...]) != _|_ {[for item in data {(_typed & {"of": item}).out}]},
			if (data & {}) != _|_ {{for key, value in data {(key): (_typed & {"of": value}).out}, {}}},
			data,
		][0]
	}][0]
}

// A list's items as text, with a separator between them.
Join: {
	separator: _
	of:        _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[
			if (data & [...]) != _|_ {strings.Join([for item in data if item != null {(Text & {"of": item}).out}], separator)},
			(Text & {"of": data}).out,
		][0]
	}][0] @native(separator, of)
}

// At most the first n characters, or the last if n is negative.
Trunc: {
	n: _
	s: _
	out: [
		if n < 0 {strings.Join(list.Drop(strings.Split(s, ""), list.Max([0, len(strings.Runes(s)) + n])), "")},
		strings.SliceRunes(s, 0, list.Min([n, len(strings.Runes(s))])),
	][0] @native(n, s)
}

// The bytes from start to end. A negative bound is no bound.
Substr: {
	start: _
	end:   _
	s:     _
	out: [for text in json.Unmarshal(json.Marshal([s])) {
		let last = [if end < 0 || end > len(text) {len(text)}, end][0]
		"\(strings.ByteSlice(text, list.Min([list.Max([start, 0]), last]), last))"
	}][0]
}

// The parts of a string, as a map with the keys _0, _1 and so on.
Split: {
	separator: _
	s:         _
	out: {for index, part in strings.Split(s, separator) {"_\(index)": part}}
}

// The first match of a pattern, or "".
RegexFind: {pattern: _, s: _, out: *regexp.Find(pattern, s) | ""}

// The text between the matches of a pattern, in at most n parts unless n is negative.
RegexSplit: {
	pattern: _
	s:       _
	n:       _
	let all = strings.Split(regexp.ReplaceAllLiteral(pattern, s, "\u0000"), "\u0000")
	let found = *regexp.FindAll(pattern, s, -1) | []

	// An empty match at either end splits nothing off.
	let isKept = [for index, part in all {
		part != "" || [if index == 0 {*found[0] | "-"}, if index > 0 && index == len(found) {found[index-1]}, "-"][0] != ""
	}]
	let parts = [for index, part in all if isKept[index] {part}]
	let matches = [for index, match in found if isKept[index] {match}]
	out: [
		if n == 0 {[]},
		if s == "" && pattern != "" {[""]},
		if n < 0 || n >= len(parts) {parts},
		list.Concat([list.Take(parts, n-1), [strings.Join([for index, part in parts if index >= n-1 {part + (*matches[index] | "")}], "")]]),
	][0]
}

// A block scalar that starts with |, which ends in one line break unless it is empty.
Clip: {
	s: _
	out: [if strings.TrimSpace(s) == "" {""}, strings.TrimRight(s, "\n") + "\n"][0] @native(s)
}

// A block scalar that starts with |-, which ends in no line break.
Strip: {
	s: _
	out: [if strings.TrimSpace(s) == "" {""}, strings.TrimRight(s, "\n")][0] @native(s)
}

// Go starts a word after any mark, and CUE only after a space.
Title: {s: _, out: strings.Join([for word in regexp.FindAll(#"(?s)(?:\w|[^\x00-\x7f])*.?"#, s, -1) {strings.ToTitle(word)}], "")}

Base: {s: _, out: path.Base(s, "unix")}
B64enc: {s: _, out: base64.Encode(null, s) @native(s)}
B64dec: {s: _, out: *"\(base64.Decode(null, s))" | "" @native(s)}
Sha1sum: {s: _, out: hex.Encode(sha1.Sum(s))}
Sha256sum: {s: _, out: hex.Encode(sha256.Sum256(s)) @native(s)}
