apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: plumbline-metrics
  namespace: plumbline-system
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: plumbline
      app.kubernetes.io/instance: plumbline
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
    # The namespace label is the Stack's, not the manager's.
    honorLabels: true
