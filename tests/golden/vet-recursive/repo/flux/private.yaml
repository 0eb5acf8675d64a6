apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: encoded, namespace: shop}
spec:
  chartRef: {kind: OCIRepository, name: web}
  valuesFrom: [{kind: Secret, name: encoded}]
---
apiVersion: v1
kind: Secret
metadata: {name: encoded, namespace: shop}
data:
  values.yaml: cG9ydDogYmF0dGVyeS1zdGFwbGUK
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: broken, namespace: shop}
spec:
  chartRef: {kind: OCIRepository, name: web}
  valuesFrom: [{kind: Secret, name: broken}]
---
apiVersion: v1
kind: Secret
metadata: {name: broken, namespace: shop}
stringData:
  values.yaml: |
    a: [purple-monkey
    b: }
