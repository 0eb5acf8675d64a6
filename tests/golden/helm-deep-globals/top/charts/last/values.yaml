global:
  log: {sink: {last: true}}
