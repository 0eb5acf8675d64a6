{apiVersion: v2, name: syntax, version: 1.0.0}
