apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:39:04Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-245z6
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "538"
  uid: d2c2bd83-b9cf-4d09-9bf9-9e98bcd4e3dd
spec:
  action: Detect
  stackRef:
    name: network
status:
  comparedWith: State
  completionTime: "2026-12-25T11:08:06Z"
  conditions:
  - lastTransitionTime: "2026-12-25T11:08:06Z"
    message: 0 additions, 0 deletions, and 1 change
    observedGeneration: 1
    reason: Changes
    status: "True"
    type: Complete
  counts:
    added: 0
    belowThreshold: 1
    changed: 1
    driftedResources: 1
    ignored: 1
    incomplete: 1
    medium: 1
    removed: 0
    resources: 4
  driftedSince: "2026-12-25T11:07:57Z"
  findings:
  - actual: large
    change: Changed
    expected: small
    name: cache
    path: size
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::cache
  fingerprint: 763bc85da93ef5f7a4a73fc586a833d6
  incomplete:
  - message: 'status 403: AccessDenied'
    reason: Forbidden
    urn: urn:pulumi:dev::network::folder:index:Thing::db
  message: 0 additions, 0 deletions, and 1 change
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  result: Drifted
  revision: "1"
  severity: Medium
  standing:
    attempts:
    - count: 1
      key: 76ed0d6caf4f
    - count: 1
      key: 8801ac169471
    cause: 'Could not read db. Access was denied: give the Stack''s identity the right
      to read it. status 403: AccessDenied'
    changed: true
    deployment: 9710e864e60fe3e9
    drift:
      added: 0
      changed: 1
      checkName: network-by-hand-245z6
      fingerprint: 763bc85da93ef5f7a4a73fc586a833d6
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-25T11:07:57Z"
    lastReadTime: "2026-12-25T11:08:02Z"
    reason: Incomplete
    result: Drifted
    sequence: 13
    time: "2026-12-25T11:08:06Z"
  startTime: "2026-12-25T11:08:03Z"
