apiVersion: v2
name: strict
version: 1.0.0
