# How many pods run.
replicas: 1
port: 80
resources: {}
tls: false
certificate: ""
key: ""
till: {}
