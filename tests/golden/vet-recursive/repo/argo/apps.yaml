apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: one}
spec:
  source:
    repoURL: https://git.example.com/repo.git
    path: charts/web
    helm:
      values: |
        replicas: -1
      parameters:
        - {name: port, value: http}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: two}
spec:
  sources:
    - repoURL: registry.example.com/team
      chart: web
      targetRevision: 1.0.0
      helm:
        valueFiles: [$values/argo/values/web.yaml]
        valuesObject:
          port: 0
    - {repoURL: "https://git.example.com/repo.git", ref: values}
