apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-26T21:34:59Z"
  generateName: waiting-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: waiting
  name: waiting-by-hand-zw69g
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: waiting
    uid: 18860994-f7ca-42de-a3f5-7c69c9b9f6bc
  resourceVersion: "433"
  uid: d1081f5f-aff6-4699-af03-e6632b261be3
spec:
  action: Detect
  stackRef:
    name: waiting
status:
  comparedWith: State
  completionTime: "2026-12-26T22:06:04Z"
  conditions:
  - lastTransitionTime: "2026-12-26T22:06:04Z"
    message: 0 additions, 0 deletions, and 1 change
    observedGeneration: 1
    reason: Changes
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 1
    driftedResources: 1
    medium: 1
    removed: 0
    resources: 3
  driftedSince: "2026-12-26T22:04:03Z"
  findings:
  - actual: west
    change: Changed
    expected: east
    name: db
    path: zone
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::waiting::folder:index:Thing::db
  fingerprint: d5d0d44bea908ee5187df3ba03e41b7c
  message: 0 additions, 0 deletions, and 1 change
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  result: Drifted
  revision: "1"
  severity: Medium
  standing:
    deployment: 5781ad6c3609cfd4
    drift:
      added: 0
      changed: 1
      checkName: waiting-by-hand-zw69g
      fingerprint: d5d0d44bea908ee5187df3ba03e41b7c
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-26T22:04:03Z"
    lastReadTime: "2026-12-26T22:06:04Z"
    reason: Changes
    result: Drifted
    sequence: 3
    time: "2026-12-26T22:06:04Z"
  startTime: "2026-12-26T22:06:03Z"
