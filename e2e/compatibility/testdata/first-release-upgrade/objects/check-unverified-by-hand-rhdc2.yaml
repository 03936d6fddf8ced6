apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-26T21:34:59Z"
  generateName: unverified-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: unverified
  name: unverified-by-hand-rhdc2
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: unverified
    uid: 796e2aca-cb7c-4b46-a48a-b7983593a552
  resourceVersion: "437"
  uid: 64d3a10b-ab88-4382-b7f7-56ab8cc8e061
spec:
  action: Detect
  stackRef:
    name: unverified
status:
  comparedWith: State
  completionTime: "2026-12-26T22:06:05Z"
  conditions:
  - lastTransitionTime: "2026-12-26T22:06:05Z"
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
  driftedSince: "2026-12-26T22:04:02Z"
  findings:
  - actual: huge
    change: Changed
    expected: small
    name: db
    path: size
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::unverified::folder:index:Thing::db
  fingerprint: 0592bc2da9f12331275a7b9eb7db0963
  message: 0 additions, 0 deletions, and 1 change
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  remediation:
    unverified:
    - paths:
      - size
      urn: urn:pulumi:dev::unverified::folder:index:Thing::db
  result: Drifted
  revision: "1"
  severity: Medium
  standing:
    attempts:
    - count: 1
      key: 7e6bb9991949
    deployment: ed5e60b896a2bea0
    drift:
      added: 0
      changed: 1
      checkName: unverified-by-hand-rhdc2
      fingerprint: 0592bc2da9f12331275a7b9eb7db0963
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-26T22:04:02Z"
    lastReadTime: "2026-12-26T22:06:05Z"
    reason: Changes
    result: Drifted
    sequence: 4
    time: "2026-12-26T22:06:05Z"
  startTime: "2026-12-26T22:06:04Z"
