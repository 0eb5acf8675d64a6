name: "s"
releases: app: {source: "./app", integers: ["a["]}
