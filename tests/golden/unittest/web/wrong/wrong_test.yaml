templates: [settings.yaml, secret.yaml]
tests:
  - it: is wrong
    set: {password: correct-horse}
    asserts:
      - template: settings.yaml
        equal: {path: data.level, value: debug}
      - template: secret.yaml
        matchRegex: {path: data.password, pattern: ^$}
      - template: setings.yaml
        hasDocuments: {count: 0}
      - failedTemplate: {}
        not: true
  - it: asks what is not supported
    asserts:
      - equals: {path: kind, value: ConfigMap}
  - it: lacks its values
    values: [absent.yaml]
    asserts:
      - isKind: {of: ConfigMap}
