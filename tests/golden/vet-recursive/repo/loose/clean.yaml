# cuechart: ../charts/web
port: 8080