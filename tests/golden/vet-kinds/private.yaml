objects:
  - apiVersion: v1
    kind: Secret
    metadata: {name: login}
    data:
      pin: hunter2!
