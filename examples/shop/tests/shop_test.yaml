suite: shop
tests:
  - it: runs the chart's version unless a tag is given
    template: deployment.yaml
    chart:
      appVersion: 2.5.0
    asserts:
      - equal:
          path: spec.template.spec.containers[0].image
          value: registry.example.com/shop:2.5.0
  - it: routes the given host
    template: ingress.yaml
    values:
      - public.yaml
    asserts:
      - contains:
          path: spec.rules
          any: true
          content:
            host: shop.example.com
  - it: refuses an ingress without a host
    set:
      ingress.enabled: true
    asserts:
      - failedTemplate:
          errorMessage: an ingress needs ingress.host
