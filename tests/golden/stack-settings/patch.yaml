kind: Deployment
spec: {replicas: 1}
