name: "s"
releases: strict: {source: "./strict", values: workers: 4, integers: ["workers"]}
