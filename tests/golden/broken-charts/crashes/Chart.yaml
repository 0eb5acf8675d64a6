{apiVersion: v2, name: crashes, version: 1.0.0}
