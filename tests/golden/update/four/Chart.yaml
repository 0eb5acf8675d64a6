apiVersion: v2
name: web
version: 4.0.0
