apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: second
  namespace: shop
spec:
  chartRef: {kind: OCIRepository, name: web}
  valuesFrom:
    - {kind: ConfigMap, name: settings}
    - {kind: Secret, name: private, valuesKey: port, targetPath: port}
  values:
    replicas: ${PODS}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
data:
  values.yaml: |
    resources:
      limits:
        memory: 256MB
---
apiVersion: v1
kind: Secret
metadata: {name: private, namespace: shop}
data: {port: Y29ycmVjdC1ob3JzZQ==}
