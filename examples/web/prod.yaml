replicas: {min: 3, max: 10}
hosts: [www.example.com]
env:
  LOG_LEVEL: warn
