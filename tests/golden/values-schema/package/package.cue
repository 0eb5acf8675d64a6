package small

meta: {name: "small", version: "1.0.0"}

#Values: {
	// How many pods to run.
	replicas: *1 | int
	// Where the shop is reached.
	host!: string
	service: {
		type: *"ClusterIP" | string
		ports: *[80] | [...int]
	}
	labels: {...}
}

#Strict: {
	service?: {type?: "ClusterIP" | "NodePort", ...}
	labels?: [string]: string
	...
}

values: #Values
objects: {}
