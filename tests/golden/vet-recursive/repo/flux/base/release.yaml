apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
spec:
  chart:
    spec:
      chart: web
      sourceRef: {kind: HelmRepository, name: example, namespace: flux-system}
  valuesFrom:
    - {kind: ConfigMap, name: generated}
    - {kind: Secret, name: absent, optional: true}
  values:
    port: 80
