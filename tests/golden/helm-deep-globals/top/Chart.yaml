apiVersion: v2
name: top
version: 1.0.0
