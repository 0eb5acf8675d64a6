kind: StatefulSet
spec: {replicas: 3}
