name: "shop"
namespace: "shop"
releases: web: source: "examples/shop"
