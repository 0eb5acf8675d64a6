package p

import "strings"

meta: {name: "p", version: "1.0.0"}
#Values: password: strings.MinRunes(12)
values: #Values
objects: a: {apiVersion: "v1", kind: "Secret", metadata: name: "a", stringData: k: values.password}
