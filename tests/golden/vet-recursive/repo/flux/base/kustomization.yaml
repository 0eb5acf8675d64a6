namespace: shop
resources: [release.yaml]
configMapGenerator:
  - name: generated
    files: [values.yaml=generated.yaml]
