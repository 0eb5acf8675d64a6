name: old
version: 1.0.0
