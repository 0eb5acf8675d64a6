tolerations: []
extra: {}
port: 80
