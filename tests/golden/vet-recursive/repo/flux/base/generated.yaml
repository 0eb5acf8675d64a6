resources:
  limits: {cpu: lots}
