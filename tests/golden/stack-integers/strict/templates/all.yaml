{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: '{{ printf "%d" .Values.workers }}'}}
