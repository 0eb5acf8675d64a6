objects:
  - apiVersion: example.com/v1
    kind: Widget
    metadata: {name: w}
    spec:
      least: 5
      colour: blu
