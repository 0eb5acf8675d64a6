package pantry

import "cuechart.dev/helm"

objects: secret: {
	apiVersion: "v1"
	kind:       "Secret"
	metadata: name: release.name
	data: {
		password: (helm.B64enc & {s: (helm.Native & {function: "randAlphaNum", args: [24], id: "pantry-1"}).out}).out
		token: (helm.B64enc & {s: values.token}).out
	}
}
