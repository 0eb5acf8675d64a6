  a: 1
b: lost
---
c: 3
