dependencies: [{name: packed, version: 0.1.0, condition: packed.enabled}]
