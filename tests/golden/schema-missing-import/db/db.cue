package db

import "example.com/a/types"

#Values: port: *5432 | types.#Port
