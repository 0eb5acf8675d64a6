apiVersion: v2
name: first
version: 1.0.0
