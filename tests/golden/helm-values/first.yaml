base: &base {on: yes, mode: 0755}
copy: {<<: *base, mode: 1}
list: [a, b]
count: 1000000
---
map: {b: null}
