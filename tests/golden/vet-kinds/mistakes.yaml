objects:
  - {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: old}}
  - {apiVersion: apps/v1, kind: Deploymnet, metadata: {name: typo}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: twice}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: twice}}
  - apiVersion: batch/v1
    kind: CronJob
    metadata: {name: backup}
    spec:
      schedule: "0 25 * * *"
      jobTemplate:
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: backup
                  image: tools
                  env:
                    - {name: A, value: one}
                    - {name: A, value: two}
                  volumeMounts:
                    - {name: dta, mountPath: /data}
                  livenessProbe:
                    exec: {command: [check]}
                    tcpSocket: {port: 80}
              volumes: [{name: data, emptyDir: {}}]
