Deployment: spec: replicas: >=2
