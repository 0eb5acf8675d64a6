# How many pods serve the shop.
replicaCount: 1

image:
  repository: registry.example.com/shop
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# Given to the shop as environment variables.
settings:
  CURRENCY: EUR

service:
  type: ClusterIP
  port: 80

ingress:
  enabled: false
  # Required if the ingress is enabled.
  host: ""
  annotations: {}

migration:
  # Whether to migrate the database before each install and upgrade.
  enabled: true

podLabels: {}
resources: {}
tolerations: []
