package shop

tests: wrong: {
	objects: Deployment: spec: {
		replicas: >1
		paused:   true
	}
	objects: "Ingress/shop": {}
	absent: ["Service"]
}
tests: accepted: refused: true
tests: misspelt: object: {}
