apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:37:51Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-wtntj
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "459"
  uid: 68b02d9b-45bc-452b-be8c-e54a8dc2438a
spec:
  action: Detect
  stackRef:
    name: network
status:
  comparedWith: State
  completionTime: "2026-12-25T11:06:59Z"
  conditions:
  - lastTransitionTime: "2026-12-25T11:06:59Z"
    message: 0 additions, 1 deletion, and 0 changes
    observedGeneration: 1
    reason: Changes
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 0
    driftedResources: 1
    high: 1
    removed: 1
    resources: 3
  driftedSince: "2026-12-25T11:06:33Z"
  findings:
  - change: Removed
    name: cache
    severity: High
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::cache
  fingerprint: e5a49a96cf035ec64d04619b4f132c08
  message: 0 additions, 1 deletion, and 0 changes
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  remediation:
    unverified:
    - urn: urn:pulumi:dev::network::folder:index:Thing::cache
  result: Drifted
  revision: "1"
  severity: High
  standing:
    attempts:
    - count: 1
      key: 76ed0d6caf4f
    - count: 1
      key: 8801ac169471
    changed: true
    deployment: 9710e864e60fe3e9
    drift:
      added: 0
      changed: 0
      checkName: network-by-hand-wtntj
      fingerprint: e5a49a96cf035ec64d04619b4f132c08
      high: 1
      removed: 1
      severity: High
      since: "2026-12-25T11:06:33Z"
    lastReadTime: "2026-12-25T11:06:59Z"
    reason: Changes
    result: Drifted
    sequence: 8
    time: "2026-12-25T11:06:59Z"
    watched:
    - paths:
      - size
      urn: urn:pulumi:dev::network::folder:index:Thing::web
  startTime: "2026-12-25T11:06:50Z"
