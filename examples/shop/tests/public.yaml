ingress:
  enabled: true
  host: shop.example.com
