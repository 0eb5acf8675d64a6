// PostgreSQL as a StatefulSet, with a hook that migrates its schema.
package database

meta: {
	name:       "database"
	version:    "1.0.0"
	appVersion: "17.6"
}

// Filled in at render time.
release: {
	name:      *"release-name" | string
	namespace: *"default" | string
}

values: #Values
