releases:
  - name: app
    chart: ./app
    values: {size: 2}
