// A CustomResourceDefinition, and resources that are checked against it.
package backup

meta: {
	name:       "backup"
	version:    "1.0.0"
	appVersion: "1.0.0"
}

// Filled in at render time.
release: {
	name:      *"release-name" | string
	namespace: *"default" | string
}

values: #Values
