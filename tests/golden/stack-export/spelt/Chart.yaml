apiVersion: v2
name: spelt
version: 1.0.0
