package shop

meta: dependencies: [{name: "cache", alias: "sessions", version: "^2", repository: "file://../cache", condition: "sessions.enabled"}]
