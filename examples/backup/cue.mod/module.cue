module: "example.com/backup@v0"
language: version: "v0.16.0"
