{apiVersion: v2, name: echo, version: 1.0.0}
