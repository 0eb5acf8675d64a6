values:
  - files: envs/*.yaml
    source: charts/web
    base: [envs/common.yaml]
mirrors:
  https://charts.example.com: charts
  oci://registry.example.com/team: charts
