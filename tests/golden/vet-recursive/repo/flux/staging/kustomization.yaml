resources: [../base]
patches:
  - target: {kind: HelmRelease}
    patch: |
      - op: replace
        path: /spec/values/port
        value: 70000
