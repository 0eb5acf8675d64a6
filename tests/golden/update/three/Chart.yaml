apiVersion: v2
name: web
version: 3.0.0
