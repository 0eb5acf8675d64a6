# Production.

# One for each zone.
replicaCount: 3
updateStrategy: {type: Recreate}

service:
  type: NodePort # The balancer is not ours.

# Loud, until the incident is over.
logs:
  enabled: true
  level: debug
