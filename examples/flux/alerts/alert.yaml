# Add this file to ../drift once Flux has the patch in kinds/.
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Provider
metadata:
  name: drift
  namespace: infra
spec:
  type: slack
  channel: drift
  address: https://slack.com/api/chat.postMessage
  secretRef:
    name: slack-token # with the key token
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Alert
metadata:
  name: drift
  namespace: infra
spec:
  providerRef:
    name: drift
  eventSources:
  - kind: DriftPolicy
    name: "*"
  - kind: DriftCheck # for Stacks that no policy governs
    name: "*"
