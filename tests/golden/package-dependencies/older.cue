package shop

meta: dependencies: [{name: "cache", alias: "sessions", version: "^1", repository: "file://../cache", condition: "sessions.enabled"}]
