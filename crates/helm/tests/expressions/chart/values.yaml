count: 3
big: 1000000
half: 0.5
text: hello
none: ""
list: [a, 1, null, {k: v}]
map: {b: 1, a: {x: true}, c: [1, 2]}
nested: {title: "a \"b\"", t: {u: {v: 1.5}}, rows: [{a: 1}, {a: 2}], text: "x\ny\n", mixed: [1, {a: b}]}
