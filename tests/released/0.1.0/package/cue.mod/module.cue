module: "cuechart.local/pantry@v0"
language: version: "v0.16.0"
