name: "s"
inputs: account: *123456789012 | int
releases: app: {
	source: "./app"
	values: {exact: inputs.account, small: 4}
	integers: ["exact", "small"]
}
environments: {
	input: inputs: account: 9007199254740993
	value: releases: app: values: exact: 9007199254740995
}
