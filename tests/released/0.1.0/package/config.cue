package pantry

import "cuechart.dev/helm"

objects: config: {
	apiVersion: "v1"
	kind:       "ConfigMap"
	metadata: {
		name: (helm.Trunc & {n: 63, s: release.name}).out
		labels: values.labels
	}
	data: {
		greeting: [
			if values.greeting == #Values.greeting {"Hello from \(release.name)"},
			(helm.Tpl & {text: values.greeting, context: _root}).out,
		][0]
		if values.shelves != null {
			shelves: (helm.Text & {of: values.shelves}).out
		}
	}
}
