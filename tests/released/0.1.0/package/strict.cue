package pantry

// What Kubernetes asks of the fields that these values flow into, and the keys that are read.
#Strict: {
	labels?: {[string]: string | null}
	...
}
