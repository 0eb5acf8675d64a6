apiVersion: v2
name: parent
version: 1.0.0
dependencies:
  - {name: cache, version: ^1, alias: hot, condition: "hot.enabled,caching", import-values: [shared]}
  - {name: cache, version: ^1, alias: cold, tags: [archive], import-values: [{child: limits, parent: imported.limits}]}
  - {name: tools, version: "*"}
