package scaffold

meta: {
	name:       "scaffold"
	version:    "0.1.0"
	appVersion: "1.29"
}

// Filled in at render time.
release: {
	name:      *"release-name" | string
	namespace: *"default" | string
}

values: #Values

notes: "Reach it with: kubectl -n \(release.namespace) port-forward service/\(release.name) 8080:80"
