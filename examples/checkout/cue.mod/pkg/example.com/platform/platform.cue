// Package platform is how every service runs here. Applications import it and fill in #Service.
package platform

import (
	"cuechart.dev/k8s"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// What each tier is given.
#Tiers: {
	batch: {replicas: 1, memory: "256Mi"}
	standard: {replicas: 2, memory: "512Mi"}
	critical: {replicas: 4, memory: "1Gi"}
}

#Tier: or([for name, _ in #Tiers {name}])

#Service: service={
	name!: k8s.#DNS1035Label
	// Who is paged.
	team!: k8s.#LabelValue
	// Images come from the company's registry, and never as `latest`.
	image!: =~#"^registry\.example\.com/.+:"# & !~":latest$"
	tier:   *"standard" | #Tier
	port:   *8080 | k8s.#Port
	env: [k8s.#EnvName]: string
	// The services that may call this one. All others are refused.
	callers: [...k8s.#DNS1035Label]

	_selector: "app.kubernetes.io/name": name

	objects: [string]: metadata: {
		name: service.name
		labels: {_selector, "example.com/team": team}
	}

	objects: deployment: appsv1.#Deployment & {
		spec: {
			replicas: #Tiers[tier].replicas
			selector: matchLabels: _selector
			template: {
				metadata: labels: _selector
				spec: {
					automountServiceAccountToken: false
					securityContext: runAsNonRoot: true
					containers: [{
						name:  "main"
						image: service.image
						ports: [{name: "http", containerPort: port}]
						env: [for key, text in service.env {name: key, value: text}]
						readinessProbe: httpGet: {path: "/ready", port: "http"}
						resources: limits: memory: #Tiers[tier].memory
					}]
				}
			}
		}
	}

	objects: endpoint: corev1.#Service & {
		spec: {
			selector: _selector
			ports: [{name: "http", port: 80, targetPort: "http"}]
		}
	}

	objects: policy: networkingv1.#NetworkPolicy & {
		spec: {
			podSelector: matchLabels: _selector
			policyTypes: ["Ingress"]
			ingress: [for caller in callers {
				from: [{podSelector: matchLabels: "app.kubernetes.io/name": caller}]
			}]
		}
	}
}
