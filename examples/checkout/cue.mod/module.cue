module: "example.com/checkout@v0"
language: version: "v0.16.0"
