package web

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
)

_labels: {
	"app.kubernetes.io/name":     meta.name
	"app.kubernetes.io/instance": release.name
}

_scales: values.replicas.max > values.replicas.min

objects: [string]: metadata: {
	name:   release.name
	labels: _labels
}

objects: config: corev1.#ConfigMap & {data: values.env}

objects: deployment: appsv1.#Deployment & {
	spec: {
		// An autoscaler owns this field, and an upgrade must not reset it.
		if !_scales {
			replicas: values.replicas.min
		}
		selector: matchLabels: _labels
		template: {
			metadata: {
				labels: _labels
				annotations: "checksum/config": hex.Encode(sha256.Sum256(json.Marshal(values.env)))
			}
			spec: containers: [{
				name:  meta.name
				image: "\(values.image.repository):\(values.image.tag)"
				ports: [{name: "http", containerPort: 8080}]
				envFrom: [{configMapRef: name: objects.config.metadata.name}]
				readinessProbe: httpGet: port: "http"
				resources: values.resources
				securityContext: {
					runAsNonRoot:             true
					allowPrivilegeEscalation: false
				}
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

if values.replicas.min > 1 {
	objects: budget: policyv1.#PodDisruptionBudget & {
		spec: {
			maxUnavailable: 1
			selector: matchLabels: _labels
		}
	}
}

if _scales {
	objects: autoscaler: autoscalingv2.#HorizontalPodAutoscaler & {
		spec: {
			scaleTargetRef: {apiVersion: "apps/v1", kind: "Deployment", name: release.name}
			minReplicas: values.replicas.min
			maxReplicas: values.replicas.max
		}
	}
}

if len(values.hosts) > 0 {
	objects: ingress: networkingv1.#Ingress & {
		spec: rules: [for name in values.hosts {
			host: name
			http: paths: [{
				path:     "/"
				pathType: "Prefix"
				backend: service: {name: release.name, port: name: "http"}
			}]
		}]
	}
}
