module: "example.com/a"
