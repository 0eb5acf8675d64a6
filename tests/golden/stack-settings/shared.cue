name: "shop"
timeout: "1m"
let shared = timeout
releases: web: {source: "examples/shop", timeout: shared}
