replicaCount: 1
updateStrategy: {type: RollingUpdate}
service: {type: ClusterIP}
logs: {enabled: false, level: info}
legacy: false
password: ""
