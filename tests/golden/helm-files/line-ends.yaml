a: |
  one
  two
