legacy: true
replicaCount: 2
password: correct-horse-battery
