// A stateless web service, with its configuration, autoscaling and ingress.
package web

meta: {
	name:       "web"
	version:    "1.0.0"
	appVersion: "1.29"
}

// Filled in at render time.
release: {
	name:      *"release-name" | string
	namespace: *"default" | string
}

values: #Values
