replicaCount: -1
