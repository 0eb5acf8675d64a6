package database

import "cuechart.dev/k8s"

#Values: {
	image: *"postgres:\(meta.appVersion)" | string
	// An existing Secret whose key `password` is the superuser's.
	passwordSecret: *"database-password" | k8s.#DNSSubdomain
	storage: {
		size: *"8Gi" | k8s.#Quantity
		// The cluster's default class if it is left out.
		class?: k8s.#DNSSubdomain
	}
	// Statements to run after every install and upgrade, in order. Each must be safe to repeat.
	migrations: *["CREATE TABLE IF NOT EXISTS orders (id bigserial PRIMARY KEY)"] | [...string]
}
