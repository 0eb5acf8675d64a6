global:
  log: {sink: {first: true}, own: 1}
