module: "cuechart.dev/libraries@v0"
language: version: "v0.16.0"
