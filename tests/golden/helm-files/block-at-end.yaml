clipped: |
  one
---
kept: |+
  two
  