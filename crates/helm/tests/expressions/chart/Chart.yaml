apiVersion: v2
name: probe
version: 1.2.3
appVersion: 1.10
annotations: {tier: web}
keywords: [a, b]
maintainers: [{name: Ada, email: ada@example.com}]
