count: 3
