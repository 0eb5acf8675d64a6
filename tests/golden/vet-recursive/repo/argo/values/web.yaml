resources:
  limit: {cpu: 1}
