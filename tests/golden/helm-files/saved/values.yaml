own: |
  ends the file