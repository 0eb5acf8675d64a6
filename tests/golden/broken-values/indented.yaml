  replicaCount: 2
image:
  tag: "2"
