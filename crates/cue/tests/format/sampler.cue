// Licence.

// The package.
package sampler

import (
	"list"

	str "strings"
)

#A: {
	name!: string
	// Above.
	replicas?: *1 | int & >=0 // Beside.
	x:         1              // Aligned.
	labels: [string]: string
	a: b:             1
	a: ccc:           2
	list: [...int]
	one:   1 @go(One)
	three: 3 @go(Three)
	...
}

// A loose remark.

let sum = 1 + 2*3 - (4-5)/6
call: str.Join(["a", "b"], "-")
args:    div(sum+1, 2)
mixed:   div(2+sum*2, sum*3+-sum)
signs:   div(sum - -1, sum- -sum*-1)
cond:    sum+1 > 2 && !(sum < 3 || false)
text:    """
	one "two"

	  \(sum+1) three
	"""
pattern: =~#"^\d+$"#
bytes:   'a\xff\n'
X="a-b": Y={c: Y.d, d: X.c}
(call):  1
"k\(sum)": [for i, v in list.Range(0, 3, 1) if v > 0 let w = v {w}][0]
items: [{
	a: 1
}, {
	b: 2
}]
block: [
	1, // One.
	// Two.
	2,
	if true {
		c: 3
	},
]
long: "a" |
	"b" |
	"c"
[Name=string]: {}
if: 1
