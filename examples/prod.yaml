replicaCount: 2
image:
  tag: "2.4.1"
ingress:
  enabled: true
  host: shop.example.com
resources:
  limits:
    memory: 256Mi
