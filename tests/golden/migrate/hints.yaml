service:
  type: NodePort
  sessionAffinity: None
scalePods: 2
