releases:
  - {name: db, chart: ../../app, force: true}