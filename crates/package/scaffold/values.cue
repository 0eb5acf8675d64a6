package scaffold

import (
	"cuechart.dev/k8s"
	corev1 "k8s.io/api/core/v1"
)

#Values: {
	// Pods to run.
	replicas: *1 | int & >=0
	image: {
		repository: *"nginxinc/nginx-unprivileged" | string
		tag:        *meta.appVersion | string
	}
	// The port that the container listens on.
	port: *8080 | k8s.#Port
	// Requests and limits for the container.
	resources: corev1.#ResourceRequirements
}
