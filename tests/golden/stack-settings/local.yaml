legacy: true
replicaCount: 2
