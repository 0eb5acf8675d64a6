level: info
ports: [80, 443]
password: ""
