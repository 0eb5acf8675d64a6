module: "example.com/web@v0"
language: version: "v0.16.0"
