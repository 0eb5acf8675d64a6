package shop

#Values: {
	replicas: *2 | int
	sessions: {
		enabled: *true | bool
		client:  release.name
		size:    replicas * 10
		port:    70000
		siez:    1
		...
	}
}
