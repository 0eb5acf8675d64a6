name: "shop"
releases: [_]: source: "examples/shop"
releases: {a: kubeContext: "east", b: {}}
environments: both: kubeContext: "west"
