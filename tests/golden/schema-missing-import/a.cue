package a

import "example.com/a/db"

meta: {name: "a", version: "1.0.0"}
#Values: database: db.#Values
values: #Values
objects: {}
