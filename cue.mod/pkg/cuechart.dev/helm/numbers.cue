package helm

import (
	"encoding/json"
	"list"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A value as a number; zero if it is none.
Float64: {
	of: _
	out: [for text in [strings.Trim(json.Marshal(of), "\"")] {
		[
			if of == true {1},
			if text =~ #"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$"# {json.Unmarshal(text)},
			0,
		][0]
	}][0] @native(of)
}

// A value as a whole number; zero if it is none.
Int: {
	of: _
	out: [for text in [json.Marshal(of)] {
		[
			if text =~ "^-?[0-9]" {math.Trunc(of)},
			if text == "true" {1},
			if strings.HasPrefix(text, "\"") {*strconv.ParseInt(regexp.ReplaceAll(#"\.0*$"#, of, ""), 0, 64) | 0},
			0,
		][0]
	}][0] @native(of)
}

// A text of decimal digits as a number; zero if it is anything else.
Atoi: {
	s: _
	out: [if s =~ "^[-+]?[0-9]+$" {strconv.Atoi(s)}, 0][0]
}

// The whole numbers from zero towards n, without n.
Until: {
	n: _
	out: [if n < 0 {list.Range(0, n, -1)}, list.Range(0, n, 1)][0]
}

Max: {a: _, b: _, out: list.Max([a, b])}
Min: {a: _, b: _, out: list.Min([a, b])}

// Arithmetic whose whole results print without a fraction, as Go's floats do.
Addf: {a: _, b: _, out: (_whole & {n: a + b}).out}
Subf: {a: _, b: _, out: (_whole & {n: a - b}).out}
Mulf: {a: _, b: _, out: (_whole & {n: a * b}).out}
Divf: {a: _, b: _, out: (_whole & {n: a / b}).out}

_whole: {n: _, out: [if math.Trunc(n) == n {math.Trunc(n)}, n][0]}

// The parts of a version, in which the minor and patch numbers may be missing.
Semver: {
	s: _
	let parts = regexp.FindSubmatch(#"^v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?(?:-([^+]*))?(?:\+(.*))?$"#, s)
	out: {
		for index, name in ["Major", "Minor", "Patch"] {(name): strconv.Atoi("0" + parts[index+1])}
		Prerelease: parts[4]
		Metadata:   parts[5]
		Original:   s
	}
}

// Whether a version meets a constraint such as ">=1.19-0, <2 || ^3.1".
SemverCompare: {
	constraint: _
	version:    _
	let own = (Semver & {s: "\(version)"}).out
	let ranges = regexp.ReplaceAll(#"(\S+)\s+-\s+(\S+)"#, constraint, ">=$1 <=$2")
	out: len([
		for alternative in strings.Split(ranges, "||")
		let tests = regexp.FindAllSubmatch(_comparison, alternative, -1)

		// A pre-release only meets an alternative that names one.
		if own.Prerelease == "" || len([for test in tests if test[5] != "" {true}]) > 0
		if len([for test in tests if !(_meets & {parts: test, "version": own}).out {true}]) == 0 {true},
	]) > 0 @native(constraint, version)
}

_comparison: #"(!=|>=|=>|<=|=<|~>|[=<>~^])?\s*v?([0-9]+|[xX*])(?:\.([0-9]+|[xX*]))?(?:\.([0-9]+|[xX*]))?(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?"#

_meets: {
	parts:   _
	version: _
	let operator = parts[1]
	let given = [for part in list.Slice(parts, 2, 5) if part =~ "^[0-9]" {strconv.Atoi(part)}]
	let own = [version.Major, version.Minor, version.Patch]

	// How the version stands to the numbers that are given, and then to the whole bound.
	let byNumbers = [for index, number in given if own[index] != number {own[index] - number}, 0][0]
	let isOnBound = list.Sum(list.Drop(own, len(given))) == 0
	let order = [
		if byNumbers != 0 {byNumbers},
		if !isOnBound {1},
		if version.Prerelease == parts[5] {0},
		if version.Prerelease == "" {1},
		if parts[5] == "" || version.Prerelease < parts[5] {-1},
		1,
	][0]
	let loose = [if len(given) < 3 {byNumbers}, order][0]
	let caret = [for index, number in given if number != 0 {index + 1}, len(given)][0]
	out: [
		if operator == ">=" || operator == "=>" {order >= 0},
		if operator == "<" {order < 0},
		if operator == ">" {loose > 0},
		if operator == "<=" || operator == "=<" {loose <= 0},
		if operator == "!=" {loose != 0},
		if operator == "^" {order >= 0 && list.Take(own, caret) == list.Take(given, caret)},
		if operator == "~" || operator == "~>" {order >= 0 && list.Take(own, list.Min([2, len(given)])) == list.Take(given, 2)},
		loose == 0,
	][0]
}
