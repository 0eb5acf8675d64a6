module: "example.com/database@v0"
language: version: "v0.16.0"
