windows:
  text: |
    a
    b
