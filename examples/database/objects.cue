package database

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

_labels: {
	"app.kubernetes.io/name":     meta.name
	"app.kubernetes.io/instance": release.name
}

// Without `component`, the Service would also select the migration's pod.
_serverLabels: {_labels, "app.kubernetes.io/component": "server"}

_password: valueFrom: secretKeyRef: {name: values.passwordSecret, key: "password"}

objects: [string]: metadata: {
	name:   *release.name | string
	labels: _labels
}

objects: service: corev1.#Service & {
	spec: {
		clusterIP: "None"
		selector:  _serverLabels
		ports: [{name: "postgres", port: 5432}]
	}
}

objects: server: appsv1.#StatefulSet & {
	spec: {
		serviceName: objects.service.metadata.name
		selector: matchLabels: _serverLabels
		template: {
			metadata: labels: _serverLabels
			spec: containers: [{
				name:  "postgres"
				image: values.image
				env: [{name: "POSTGRES_PASSWORD", _password}]
				ports: [{name: "postgres", containerPort: 5432}]
				readinessProbe: exec: command: ["pg_isready", "--username", "postgres"]
				volumeMounts: [{name: "data", mountPath: "/var/lib/postgresql/data", subPath: "data"}]
			}]
		}
		volumeClaimTemplates: [{
			metadata: name: "data"
			spec: {
				accessModes: ["ReadWriteOnce"]
				resources: requests: storage: values.storage.size
				if values.storage.class != _|_ {
					storageClassName: values.storage.class
				}
			}
		}]
	}
}

if len(values.migrations) > 0 {
	objects: migrate: batchv1.#Job & {
		metadata: {
			name: "\(release.name)-migrate"
			annotations: {
				"helm.sh/hook":               "post-install,post-upgrade"
				"helm.sh/hook-delete-policy": "before-hook-creation,hook-succeeded"
			}
		}
		spec: template: spec: {
			// It fails until the server accepts connections.
			restartPolicy: "OnFailure"
			containers: [{
				name:  "migrate"
				image: values.image
				command: ["psql", "--set=ON_ERROR_STOP=1", "--single-transaction"]
				args: [for statement in values.migrations {"--command=\(statement)"}]
				env: [
					{name: "PGHOST", value: objects.service.metadata.name},
					{name: "PGUSER", value: "postgres"},
					{name: "PGPASSWORD", _password},
				]
			}]
		}
	}
}
