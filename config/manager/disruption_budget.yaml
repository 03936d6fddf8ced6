apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: manager
  namespace: system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: plumbline
      app.kubernetes.io/instance: plumbline
