apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: third
  namespace: shop
spec:
  chartRef: {kind: OCIRepository, name: web}
  valuesFrom: [{kind: Secret, name: elsewhere}]
  values: {tls: true, key: a}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: fourth
  namespace: shop
spec:
  chartRef: {kind: OCIRepository, name: unknown}
