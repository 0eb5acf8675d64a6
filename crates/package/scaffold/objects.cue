package scaffold

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

_labels: {
	"app.kubernetes.io/name":     meta.name
	"app.kubernetes.io/instance": release.name
}

// Every object gets the release's name and labels.
objects: [string]: metadata: {
	name:   release.name
	labels: _labels
}

objects: deployment: appsv1.#Deployment & {
	spec: {
		replicas: values.replicas
		selector: matchLabels: _labels
		template: {
			metadata: labels: _labels
			spec: containers: [{
				name:  meta.name
				image: "\(values.image.repository):\(values.image.tag)"
				ports: [{name: "http", containerPort: values.port}]
				readinessProbe: httpGet: port: "http"
				resources: values.resources
			}]
		}
	}
}

objects: service: corev1.#Service & {
	spec: {
		selector: _labels
		ports: [{name: "http", port: 80, targetPort: "http"}]
	}
}
