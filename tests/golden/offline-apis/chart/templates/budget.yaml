apiVersion: policy/{{ ternary "v1" "v1beta1" (.Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget") }}
kind: PodDisruptionBudget
metadata: {name: budget}
