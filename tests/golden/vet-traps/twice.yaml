service:
  port: 81
service:
  type: NodePort
