name: "shop"
kubecontext: "prod"
releases: web: source: "examples/shop"
