name: "shop"
releases: [_]: source: "examples/shop"
releases: {
	db: labels: tier: "data"
	web: {
		labels: tier: "front"
		needs: ["db"]
		optionalValuesFiles: ["absent.yaml", "local.yaml"]
		patches: ["patch.yaml"]
		policies: ["policy.cue"]
		ignore: ["unknown-key:legacy"]
	}
}
