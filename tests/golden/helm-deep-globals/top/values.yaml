global:
  log: {sink: {port: 1}}
