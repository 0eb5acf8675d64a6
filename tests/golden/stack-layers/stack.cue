name: "layers"

secrets: token: command: ["./absent"]

releases: web: {
	source: "./app"
	lists: {args: "append", env: key: "name"}
	values: ["base.yaml", {args: ["b"], env: [{name: "B", value: "3"}, {name: "C"}], hosts: ["new"]}]
}
releases: db: {source: "./app", values: token: secrets.token.value}
releases: plain: source: "./plain"

environments: prod: releases: web: values: args: ["c"]
environments: wrong: releases: web: values: env: [{value: "4"}]
