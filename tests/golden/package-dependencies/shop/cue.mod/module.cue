module: "example.com/shop"
language: version: "v0.16.0"
