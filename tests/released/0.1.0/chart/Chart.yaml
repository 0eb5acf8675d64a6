apiVersion: v2
name: pantry
version: 1.0.0
appVersion: "2.4"
