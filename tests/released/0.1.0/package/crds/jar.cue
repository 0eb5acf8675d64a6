package crds

files: "jar.yaml": {
	apiVersion: "apiextensions.k8s.io/v1"
	kind:       "CustomResourceDefinition"
	metadata: name: "jars.pantry.example.com"
	spec: {
		group: "pantry.example.com"
		scope: "Namespaced"
		names: {
			kind:   "Jar"
			plural: "jars"
		}
		versions: [{
			name:    "v1"
			served:  true
			storage: true
			schema: openAPIV3Schema: type: "object"
		}]
	}
}
