apiVersion: v2
name: argocd-generated
version: 1.0.0
