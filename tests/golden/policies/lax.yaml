replicaCount: 1
image:
  repository: docker.example.org/shop
migration:
  enabled: false
