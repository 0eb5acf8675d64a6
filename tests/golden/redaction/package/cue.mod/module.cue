module: "example.com/p"
language: version: "v0.16.0"
