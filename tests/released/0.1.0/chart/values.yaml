# A template, which is run with the release's facts.
greeting: Hello from {{ .Release.Name }}
shelves: 2
token: ""
labels:
  tier: kitchen
