replicaCount: two
image:
  pullPolicy: always
service:
  port: 80800
podLabels:
  team: Shop Front
  app.kubernetes.io/name: other
resources:
  requests:
    cpu: 2
    memory: 64MB
  limits:
    cpu: 500m
tolerations:
  - key: dedicated
    operator: Exists
  - key: spot
    operater: Exists
ingress:
  enabled: true
  host: https://shop.example.com
