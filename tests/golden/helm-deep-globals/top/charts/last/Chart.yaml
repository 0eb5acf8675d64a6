apiVersion: v2
name: last
version: 1.0.0
