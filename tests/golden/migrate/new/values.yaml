scale: {pods: 1}
updateStrategy: {type: RollingUpdate}
service:
  annotations: {}
  spec: {type: ClusterIP}
logging: {enabled: false, level: info}
