package shop

meta: {name: "shop", version: "1.0.0"}
release: name: *"release-name" | string
values: #Values
objects: settings: {apiVersion: "v1", kind: "ConfigMap", metadata: name: release.name}
