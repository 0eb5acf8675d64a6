env:
  - name: DB_PASSWORD
    value: "tell-nobody
