name: lonely
version: 1.0.0
dependencies:
  - name: friend
