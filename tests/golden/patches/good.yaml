kind: Deployment
metadata: {name: "*-shop"}
spec:
  template:
    metadata: {annotations: null}
    spec:
      containers:
        - name: shop
          readinessProbe: {$patch: delete}
          ports: [{containerPort: 9090, name: metrics}]
---
target: {kind: Service}
patch:
  - {op: test, path: /spec/ports/0/port, value: 80}
  - {op: replace, path: /spec/ports/0/port, value: 8080}
  - {op: remove, path: /metadata/labels}
---
target: {kind: "{Job,ConfigMap}"}
patch: {$patch: delete}
