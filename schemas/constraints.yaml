# What the API server demands of single fields but leaves out of its OpenAPI, and where that says
# `required` of a field that the server does without. The mutation test of `cargo xtask e2e` holds
# these against a real server.
#
# Each definition's name stands alone on a line. A field takes OpenAPI's keywords, `required`, `keys`
# for the format of a map's keys, and `pointer` where an empty string is not the same as no value.
# On a list or a map, `format`, `enum`, `minimum` and `maximum` are about its elements. The formats
# are those of crates/schema/src/formats.rs.
# `$exactlyOne` and `$atMostOne` list alternatives; an empty list means every field but `name`.

meta.v1.ObjectMeta:
  annotations: {keys: annotation-key}
  finalizers: {format: qualified-name}
  labels: {keys: qualified-name, format: label-value}
  namespace: {format: dns-label}
meta.v1.LabelSelector:
  matchLabels: {keys: qualified-name, format: label-value}
meta.v1.LabelSelectorRequirement:
  key: {format: qualified-name}
  operator: {enum: [In, NotIn, Exists, DoesNotExist]}
  values: {format: label-value}

# Pods
core.v1.Pod:
  spec: {required: true}
core.v1.PodSpec:
  activeDeadlineSeconds: {minimum: 1}
  containers: {minItems: 1}
  hostname: {format: dns-label}
  nodeName: {format: dns-subdomain}
  nodeSelector: {keys: qualified-name, format: label-value}
  priorityClassName: {format: dns-subdomain}
  runtimeClassName: {format: dns-subdomain}
  serviceAccountName: {format: dns-subdomain}
  subdomain: {format: dns-label}
core.v1.Container:
  image: {required: true}
  name: {format: dns-label}
  restartPolicy: {enum: [Always, Never, OnFailure]}
core.v1.ContainerPort:
  containerPort: {format: port}
  hostPort: {format: optional-port}
  name: {format: port-name}
core.v1.EnvVar:
  name: {format: env-name}
core.v1.EnvVarSource:
  $exactlyOne: []
core.v1.EnvFromSource:
  $exactlyOne: [configMapRef, secretRef]
  prefix: {format: env-name}
core.v1.ConfigMapEnvSource:
  name: {required: true}
core.v1.SecretEnvSource:
  name: {required: true}
core.v1.ConfigMapKeySelector:
  key: {format: config-key}
  name: {required: true, format: dns-subdomain}
core.v1.SecretKeySelector:
  key: {format: config-key}
  name: {required: true, format: dns-subdomain}
core.v1.ObjectFieldSelector:
  apiVersion: {enum: [v1]}
core.v1.ResourceRequirements:
  limits: {minimum: 0}
  requests: {minimum: 0}
core.v1.Probe:
  $exactlyOne: [exec, grpc, httpGet, tcpSocket]
  failureThreshold: {minimum: 0}
  initialDelaySeconds: {minimum: 0}
  periodSeconds: {minimum: 0}
  successThreshold: {minimum: 0}
  terminationGracePeriodSeconds: {minimum: 1}
  timeoutSeconds: {minimum: 0}
core.v1.LifecycleHandler:
  $exactlyOne: []
core.v1.ExecAction:
  command: {required: true, minItems: 1}
core.v1.GRPCAction:
  port: {format: port}
core.v1.HTTPGetAction:
  port: {format: port}
core.v1.HTTPHeader:
  name: {format: header-name}
  value: {required: false}
core.v1.TCPSocketAction:
  port: {format: port}
core.v1.SleepAction:
  seconds: {required: false, minimum: 0}
core.v1.SecurityContext:
  runAsGroup: {minimum: 0, maximum: 2147483647}
  runAsUser: {minimum: 0, maximum: 2147483647}
core.v1.PodSecurityContext:
  fsGroup: {minimum: 0, maximum: 2147483647}
  fsGroupChangePolicy: {pointer: true}
  runAsGroup: {minimum: 0, maximum: 2147483647}
  runAsUser: {minimum: 0, maximum: 2147483647}
  supplementalGroups: {minimum: 0, maximum: 2147483647}
core.v1.Sysctl:
  name: {format: sysctl}
  value: {required: false}
core.v1.HostAlias:
  hostnames: {format: dns-subdomain}
  ip: {format: ip}
core.v1.PodDNSConfig:
  nameservers: {format: ip, maxItems: 3}
core.v1.PodDNSConfigOption:
  name: {required: true}
core.v1.PodOS:
  name: {enum: [linux, windows]}

# Scheduling
core.v1.Toleration:
  key: {format: qualified-name}
  value: {format: label-value}
core.v1.NodeSelector:
  nodeSelectorTerms: {minItems: 1}
core.v1.NodeSelectorRequirement:
  key: {format: qualified-name}
core.v1.PreferredSchedulingTerm:
  preference: {required: false}
  weight: {minimum: 1, maximum: 100}
core.v1.WeightedPodAffinityTerm:
  weight: {minimum: 1, maximum: 100}
core.v1.PodAffinityTerm:
  namespaces: {format: dns-label}
  topologyKey: {format: qualified-name}
core.v1.TopologySpreadConstraint:
  maxSkew: {minimum: 1}
  minDomains: {minimum: 1}

# Storage
core.v1.Volume:
  $atMostOne: []
  name: {format: dns-label}
core.v1.VolumeMount:
  $atMostOne: [subPath, subPathExpr]
  mountPropagation: {pointer: true}
  subPath: {format: relative-path}
core.v1.ConfigMapVolumeSource:
  defaultMode: {minimum: 0, maximum: 511}
  name: {required: true}
core.v1.SecretVolumeSource:
  defaultMode: {minimum: 0, maximum: 511}
  secretName: {required: true}
core.v1.ProjectedVolumeSource:
  defaultMode: {minimum: 0, maximum: 511}
core.v1.VolumeProjection:
  $atMostOne: []
core.v1.ConfigMapProjection:
  name: {required: true}
core.v1.SecretProjection:
  name: {required: true}
core.v1.ServiceAccountTokenProjection:
  expirationSeconds: {minimum: 600}
core.v1.DownwardAPIVolumeFile:
  $exactlyOne: [fieldRef, resourceFieldRef]
  path: {format: relative-path}
core.v1.KeyToPath:
  mode: {minimum: 0, maximum: 511}
  path: {format: relative-path}
core.v1.EmptyDirVolumeSource:
  sizeLimit: {minimum: 0}
core.v1.PersistentVolumeClaimSpec:
  storageClassName: {format: dns-subdomain}
  volumeMode: {pointer: true}
core.v1.PersistentVolumeSpec:
  accessModes: {required: true, minItems: 1}
  capacity: {required: true}
  storageClassName: {format: dns-subdomain}
core.v1.ResourceFieldSelector:
  resource: {format: container-resource}

# Configuration
core.v1.ConfigMap:
  binaryData: {keys: config-key}
  data: {keys: config-key}
core.v1.Secret:
  data: {keys: config-key}
  stringData: {keys: config-key}
core.v1.ResourceQuotaSpec:
  hard: {minimum: 0}

# Workloads
apps.v1.Deployment:
  spec: {required: true}
apps.v1.DeploymentSpec:
  minReadySeconds: {minimum: 0}
  replicas: {minimum: 0}
  revisionHistoryLimit: {minimum: 0}
apps.v1.RollingUpdateDeployment:
  maxSurge: {format: count-or-percent, pointer: true}
  maxUnavailable: {format: count-or-percent, pointer: true}
apps.v1.DaemonSet:
  spec: {required: true}
apps.v1.DaemonSetSpec:
  minReadySeconds: {minimum: 0}
  revisionHistoryLimit: {minimum: 0}
apps.v1.RollingUpdateDaemonSet:
  maxSurge: {format: count-or-percent}
  maxUnavailable: {format: count-or-percent}
apps.v1.ReplicaSetSpec:
  replicas: {minimum: 0}
apps.v1.StatefulSet:
  spec: {required: true}
apps.v1.StatefulSetSpec:
  minReadySeconds: {minimum: 0}
  replicas: {minimum: 0}
  serviceName: {required: false, format: dns-label}
apps.v1.RollingUpdateStatefulSetStrategy:
  partition: {minimum: 0}
apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy:
  whenDeleted: {enum: [Delete, Retain]}
  whenScaled: {enum: [Delete, Retain]}
batch.v1.Job:
  spec: {required: true}
batch.v1.JobSpec:
  activeDeadlineSeconds: {minimum: 0}
  backoffLimit: {minimum: 0}
  completions: {minimum: 0}
  parallelism: {minimum: 0}
  ttlSecondsAfterFinished: {minimum: 0}
batch.v1.PodFailurePolicyOnPodConditionsPattern:
  status: {required: false}
batch.v1.CronJob:
  spec: {required: true}
batch.v1.JobTemplateSpec:
  spec: {required: true}
batch.v1.CronJobSpec:
  failedJobsHistoryLimit: {minimum: 0}
  schedule: {format: cron}
  startingDeadlineSeconds: {minimum: 0}
  successfulJobsHistoryLimit: {minimum: 0}
policy.v1.PodDisruptionBudgetSpec:
  $atMostOne: [maxUnavailable, minAvailable]
  maxUnavailable: {format: count-or-percent, pointer: true}
  minAvailable: {format: count-or-percent, pointer: true}
  unhealthyPodEvictionPolicy: {pointer: true}
autoscaling.v1.HorizontalPodAutoscalerSpec:
  maxReplicas: {minimum: 1}
  targetCPUUtilizationPercentage: {minimum: 1}
autoscaling.v2.HorizontalPodAutoscaler:
  spec: {required: true}
autoscaling.v2.HorizontalPodAutoscalerSpec:
  maxReplicas: {minimum: 1}
  minReplicas: {minimum: 0}
autoscaling.v2.CrossVersionObjectReference:
  kind: {format: path-segment}
  name: {format: path-segment}
autoscaling.v2.MetricSpec:
  type: {enum: [ContainerResource, External, Object, Pods, Resource]}
autoscaling.v2.MetricTarget:
  averageUtilization: {minimum: 1}
  type: {enum: [AverageValue, Utilization, Value]}
autoscaling.v2.HPAScalingRules:
  selectPolicy: {enum: [Disabled, Max, Min], pointer: true}
  stabilizationWindowSeconds: {minimum: 0, maximum: 3600}
autoscaling.v2.HPAScalingPolicy:
  periodSeconds: {minimum: 1, maximum: 1800}
  type: {enum: [Percent, Pods]}
  value: {minimum: 1}
scheduling.v1.PriorityClass:
  value: {required: false}

# Networking
core.v1.Service:
  spec: {required: true}
core.v1.ServiceSpec:
  clusterIP: {format: cluster-ip}
  clusterIPs: {format: cluster-ip}
  externalIPs: {format: ip}
  healthCheckNodePort: {format: optional-port}
  internalTrafficPolicy: {pointer: true}
  ipFamilyPolicy: {pointer: true}
  loadBalancerClass: {format: qualified-name}
  loadBalancerSourceRanges: {format: cidr}
  selector: {keys: qualified-name, format: label-value}
core.v1.ServicePort:
  appProtocol: {format: qualified-name, pointer: true}
  name: {format: dns-label}
  nodePort: {maximum: 65535}
  port: {format: port}
  targetPort: {format: optional-port}
networking.v1.Ingress:
  spec: {required: true}
networking.v1.IngressSpec:
  ingressClassName: {format: dns-subdomain, pointer: true}
networking.v1.IngressRule:
  host: {format: host}
networking.v1.IngressTLS:
  hosts: {format: host}
  secretName: {format: dns-subdomain}
networking.v1.HTTPIngressRuleValue:
  paths: {minItems: 1}
networking.v1.IngressBackend:
  $exactlyOne: []
networking.v1.IngressServiceBackend:
  name: {format: dns-1035-label}
  port: {required: true}
networking.v1.ServiceBackendPort:
  $exactlyOne: [name, number]
  name: {format: port-name}
  number: {format: port}
networking.v1.IngressClassSpec:
  controller: {required: true, format: domain-path}
networking.v1.NetworkPolicySpec:
  podSelector: {required: false}
  policyTypes: {maxItems: 2}
networking.v1.NetworkPolicyPort:
  endPort: {format: port}
  port: {format: port, pointer: true}
  protocol: {pointer: true}
networking.v1.IPBlock:
  cidr: {format: cidr}
  except: {format: cidr}
networking.v1.IngressClass:
  spec: {required: true}

# Access and extensions
rbac.v1.PolicyRule:
  verbs: {minItems: 1}
rbac.v1.RoleRef:
  apiGroup: {required: false, enum: [rbac.authorization.k8s.io]}
  kind: {enum: [ClusterRole, Role]}
  name: {format: path-segment}
rbac.v1.Subject:
  apiGroup: {enum: [rbac.authorization.k8s.io]}
  kind: {enum: [Group, ServiceAccount, User]}
admissionregistration.v1.MutatingWebhook:
  admissionReviewVersions: {minItems: 1, format: dns-1035-label}
  failurePolicy: {pointer: true}
  name: {format: domain}
  sideEffects: {enum: [None, NoneOnDryRun]}
  timeoutSeconds: {minimum: 1, maximum: 30}
admissionregistration.v1.ValidatingWebhook:
  admissionReviewVersions: {minItems: 1, format: dns-1035-label}
  failurePolicy: {pointer: true}
  name: {format: domain}
  sideEffects: {enum: [None, NoneOnDryRun]}
  timeoutSeconds: {minimum: 1, maximum: 30}
admissionregistration.v1.WebhookClientConfig:
  $exactlyOne: [service, url]
admissionregistration.v1.ServiceReference:
  path: {format: absolute-path}
  port: {format: port}
admissionregistration.v1.RuleWithOperations:
  apiGroups: {required: true, minItems: 1}
  apiVersions: {required: true, minItems: 1}
  operations: {required: true, minItems: 1}
  resources: {required: true, minItems: 1}
  scope: {enum: [Cluster, Namespaced, "*"], pointer: true}
apiregistration.v1.APIServiceSpec:
  groupPriorityMinimum: {minimum: 1, maximum: 20000}
  versionPriority: {minimum: 1, maximum: 1000}
apiextensions.v1.CustomResourceDefinitionSpec:
  scope: {enum: [Cluster, Namespaced]}
apiextensions.v1.CustomResourceDefinitionVersion:
  name: {format: dns-1035-label}
  schema: {required: true}
  served: {required: false}
  storage: {required: false}
