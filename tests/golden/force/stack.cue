name: "s"
releases: {first: source: "./app", second: source: "./app"}
