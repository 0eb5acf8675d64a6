suite: every assertion
release: {namespace: shop}
tests:
  - it: asks about one document
    template: services.yaml
    documentSelector: {path: metadata.name, value: port-443}
    asserts:
      - isKind: {of: Service}
      - isAPIVersion: {of: v1}
      - equal: {path: 'spec.ports[?(@.name == "main")].port', value: 443}
      - notEqual: {path: metadata.name, value: port-80}
      - exists: {path: 'metadata.labels["example.com/tier"]'}
      - notExists: {path: spec.type}
      - isNotNullOrEmpty: {path: spec.ports}
      - isSubset: {path: "spec.ports[0]", content: {port: 443}}
      - contains: {path: spec.ports, content: {name: main, port: 443}, count: 1}
      - notContains: {path: spec.ports, content: {port: 80}, any: true}
      - lengthEqual: {path: spec.ports, count: 1}
      - greaterOrEqual: {path: "spec.ports[0].port", value: 100}
      - lessOrEqual: {path: "spec.ports[0].port", value: 443}
      - isType: {path: "spec.ports[0].port", type: int}
      - matchRegex: {path: metadata.name, pattern: ^port-}
      - hasDocuments: {count: 2}
      - matchSnapshot: {path: spec}
  - it: asks about several templates
    set: {password: correct-horse, level: on}
    capabilities: {minorVersion: 29, apiVersions: [a/v1]}
    kubernetesProvider:
      objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: shop}, data: {a: found}}]
    asserts:
      - {template: settings.yaml, equal: {path: data, value: {level: "on", old: found, cluster: 29 true}}}
      - {template: secret.yaml, equal: {path: data.password, value: correct-horse, decodeBase64: true}}
      - {template: services.yaml, containsDocument: {kind: Service, apiVersion: v1, name: port-80, any: true}}
      - {template: NOTES.txt, equalRaw: {value: "Level on in shop\n"}}
      - notFailedTemplate: {}
  - it: fails without a level
    set: {level: null}
    asserts:
      - failedTemplate: {errorPattern: give a}
  - it: waits
    skip: {reason: not yet}
    asserts:
      - hasDocuments: {count: 9}
