replicas: 9
