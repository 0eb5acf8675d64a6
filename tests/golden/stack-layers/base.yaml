args: [a]
env:
  - {name: A, value: "1"}
  - {name: B, value: "2"}
hosts: [old]
