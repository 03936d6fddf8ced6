apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata:
  name: production
spec:
  stackSelector:
    matchLabels:
      env: production
  schedules:
  - cron: "*/15 * * * *"
  - cron: "0 3 * * MON-FRI"
    autoRemediate: true
  timeZone: Europe/Berlin
  timeout: 1h
  ignore:
  - type: kubernetes:apps/v1:Deployment
    paths: [spec.replicas] # an autoscaler sets it
  remediation:
    # Take this out once you trust the plans that you have been approving.
    requireApproval: Always
