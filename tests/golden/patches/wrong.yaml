kind: Deployment
spec:
  replica: 3
