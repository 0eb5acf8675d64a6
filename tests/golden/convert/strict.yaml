service:
  type: Internal
