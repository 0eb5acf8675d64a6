package helm

import (
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"list"
	"net"
	"path"
	"regexp"
	"strings"
)

// Lower-case words joined by `_`: "HTTPServer" gives "http_server".
Snakecase: {s: _, out: (_separated & {text: s, connector: "_"}).out @native(s)}

// The same, joined by `-`.
Kebabcase: {s: _, out: (_separated & {text: s, connector: "-"}).out @native(s)}

// Digits end the word before them, unless small letters follow.
_separated: {
	text:      _
	connector: _
	let capitals = regexp.ReplaceAll("([A-Z])([A-Z][a-z])", text, "$1 $2")
	let words = regexp.ReplaceAll("([a-z0-9])([A-Z])", capitals, "$1 $2")
	let numbers = regexp.ReplaceAll("(^|[^A-Za-z0-9])([A-Za-z]+)([0-9]+[a-z])", words, "$1$2 $3")
	out: [
		if text =~ "^[-_ ./A-Za-z0-9]*$" && text !~ "[./][-_]" {strings.ToLower(regexp.ReplaceAll("[-_ ]", numbers, connector))},
		_needsCuechart["to split \(text) into words"],
	][0]
}

// Capitalised words without connectors: "http_server" gives "HttpServer".
Camelcase: {
	s: _
	out: [
		if s =~ "^([A-Za-z0-9]+([-_ ][A-Za-z0-9]+)*)?$" {
			strings.Join([for word in *regexp.FindAllSubmatch("(?:([A-Z])([A-Z]*)|([a-z0-9]))([A-Za-z0-9]*)", s, -1) | [] {
				word[1] + strings.ToLower(word[2]) + strings.ToUpper(word[3]) + word[4]
			}], "")
		},
		_needsCuechart["to split \(s) into words"],
	][0] @native(s)
}

// Each word with a small first letter.
Untitle: {s: _, out: strings.ToCamel(s) @native(s)}

// Text without its white space.
Nospace: {s: _, out: strings.Join(strings.Fields(s), "") @native(s)}

// At most n characters, of which the last three are dots if some were cut off.
Abbrev: {
	n: _
	s: _
	out: [if n < 4 || len(s) <= n {s}, "\(strings.ByteSlice(s, 0, n-3))..."][0] @native(n, s)
}

// The parts of a string as for Split, of which there are at most n.
Splitn: {
	separator: _
	n:         _
	s:         _
	out: {for index, part in strings.SplitN(s, separator, n) {"_\(index)": part}, {}} @native(separator, n, s)
}

// A list's items as text.
ToStrings: {
	of: _
	out: [for data in json.Unmarshal(json.Marshal([of])) {
		[for item in [if (data & [...]) != _|_ {data}, [data]][0] if item != null {(Text & {"of": item}).out}]
	}][0] @native(of)
}

// The numbers from start towards stop, without stop.
UntilStep: {
	start: _
	stop:  _
	step:  _
	out: [if (stop-start)*step > 0 {list.Range(start, stop, step)}, []][0] @native(start, stop, step)
}

// At most n matches of a pattern, or all if n is negative. Without any it is null.
RegexFindAll: {pattern: _, s: _, n: _, out: *regexp.FindAll(pattern, s, n) | null @native(pattern, s, n)}

RegexQuoteMeta: {s: _, out: regexp.QuoteMeta(s) @native(s)}
Urlquery: {of: _, out: net.QueryEscape([if of == null {"<no value>"}, (Text & {"of": of}).out][0]) @native(of)}
Dir: {s: _, out: path.Dir(s, "unix") @native(s)}
Ext: {s: _, out: path.Ext(s, "unix") @native(s)}
Clean: {s: _, out: path.Clean(s, "unix") @native(s)}
IsAbs: {s: _, out: path.IsAbs(s, "unix") @native(s)}
Sha512sum: {s: _, out: hex.Encode(sha512.Sum512(s)) @native(s)}
ToPrettyJson: {of: _, out: json.Indent((ToJson & {"of": of}).out, "", "  ") @native(of)}
ToRawJson: {of: _, out: [for data in json.Unmarshal(json.Marshal([of])) {json.Marshal((_sorted & {"of": data}).out)}][0] @native(of)}
