package pantry

import (
	"cuechart.dev/helm"
	crdFolder "cuechart.local/pantry/crds"
)

meta: {
	apiVersion: "v2"
	name:       "pantry"
	version:    "1.0.0"
	appVersion: "2.4"
}

// Filled in at render time.
release: helm.#Release
cluster: helm.#Cluster
values:  #Values

// As the chart did, cuechart takes "8080" for 8080 where a number is expected.
_readsQuotedNumbers: true

objects: {}

crds: crdFolder.files

// What template text in the values sees as its dot.
_root: {
	Values: values
	Release: {
		Name:      release.name
		Namespace: release.namespace
		Revision:  release.revision
		IsUpgrade: release.isUpgrade
		IsInstall: !release.isUpgrade
		Service:   "Helm"
	}
	Chart: {
		IsRoot:      true
		Name:        meta.name
		Version:     meta.version
		AppVersion:  meta.appVersion
		APIVersion:  meta.apiVersion
		KubeVersion: ""
		Description: ""
		Home:        ""
		Icon:        ""
		Type:        ""
		Annotations: {}
		Keywords: []
		Sources: []
		Maintainers: []
		Dependencies: []
	}
	Capabilities: {
		KubeVersion: {
			Version:    "v\(cluster.version)"
			GitVersion: "v\(cluster.version)"
			Major:      cluster.major
			Minor:      cluster.minor
		}
		APIVersions: cluster.apis
		HelmVersion: {
			Version:      "v4.2.0"
			GitCommit:    "06468084e85c244c712834933d25ea232a4c2093"
			GitTreeState: "clean"
			GoVersion:    "go1.26.3"
		}
	}
	Files: {}
	Template: {
		BasePath: "pantry/templates"
		Name:     ""
	}
}
