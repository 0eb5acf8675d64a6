# cuechart: ../charts/web name=secure
tls: true
