// An application that says only what is its own. The platform team's package does the rest.
package checkout

meta: {
	name:       "checkout"
	version:    "1.0.0"
	appVersion: "2.4.1"
}

// Filled in at render time.
release: {
	name:      *"release-name" | string
	namespace: *"default" | string
}

values: #Values
