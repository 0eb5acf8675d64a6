Deployment: spec: replicas: >=least
