port: 6379
client: ""
size: 1
labels: {team: none}
