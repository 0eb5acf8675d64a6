module: "example.com/small"
language: version: "v0.16.0"
