apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata:
  name: production
spec:
  stackSelector:
    matchLabels: {env: production}
  schedules:
    - cron: "* * * * *"
