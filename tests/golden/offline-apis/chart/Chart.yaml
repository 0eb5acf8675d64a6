{apiVersion: v2, name: fallback, version: 1.0.0}
