package pantry

import "cuechart.dev/helm"

objects: hook: {
	apiVersion: "v1"
	kind:       "ConfigMap"
	metadata: {
		name: "\(release.name)-stocktaking"
		annotations: {
			"helm.sh/hook":        "pre-install,pre-upgrade,pre-rollback"
			"helm.sh/hook-weight": "3"
		}
	}
	data: {
		if values.shelves != null {
			shelves: (helm.Text & {of: values.shelves}).out
		}
	}
}
