map: {a: 1, b: 2}
list: [one, two]
