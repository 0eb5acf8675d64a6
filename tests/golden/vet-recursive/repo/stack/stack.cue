name: "shop"
environment: string
releases: web: {source: "../charts/web", namespace: "shop"}
environments: {
	test: {}
	prod: releases: web: values: replicas: "two"
}
