import "strings"

Deployment: spec: {
	replicas: >=2
	template: spec: containers: [...{
		image: strings.HasPrefix("registry.example.com/")
		resources: limits: memory!: _
	}]
}

[=~"^(Job|CronJob)$"]: spec: ttlSecondsAfterFinished: 600
