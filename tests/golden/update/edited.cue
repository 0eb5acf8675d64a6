package web

objects: settings: {
	apiVersion: "v1"
	kind:       "ConfigMap"
	metadata: name: "web"
	data: {
		level: "\(values.level)"
		first: "mine"
		later: "b"
		final: "c"
	}
}
