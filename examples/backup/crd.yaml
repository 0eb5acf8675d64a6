apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.storage.example.com
spec:
  group: storage.example.com
  scope: Namespaced
  names: {kind: Backup, plural: backups}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [claim, schedule]
              properties:
                claim: {type: string, maxLength: 253}
                schedule: {type: string, enum: [hourly, daily, weekly]}
                keep: {type: integer, minimum: 1}
