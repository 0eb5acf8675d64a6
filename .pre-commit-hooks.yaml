- id: cuechart
  name: cuechart vet
  description: Checks the Helm releases that the changed files affect. The first run builds cuechart, which takes minutes.
  entry: cuechart vet --recursive
  language: rust
  files: \.(ya?ml|json|cue|tpl)$
  require_serial: true
- id: cuechart-installed
  name: cuechart vet
  description: The same with a cuechart that is installed already.
  entry: cuechart vet --recursive
  language: system
  files: \.(ya?ml|json|cue|tpl)$
  require_serial: true
