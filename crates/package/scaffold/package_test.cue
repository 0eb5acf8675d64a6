package scaffold

// `cuechart unittest` runs these. Each gives values, and says what the objects must be like.
tests: "the defaults give one pod and its Service": {
	objects: "Deployment/release-name": spec: replicas: 1
	objects: Service: spec: ports: [{port: 80}]
	absent: ["Ingress"]
}

tests: "the container listens on the given port": {
	values: port: 9000
	objects: Deployment: spec: template: spec: containers: [{ports: [{containerPort: 9000}]}]
}

tests: "a negative number of pods is refused": {
	values: replicas: -1
	refused: =~"replicas"
}
