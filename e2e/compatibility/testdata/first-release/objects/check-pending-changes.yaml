apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:39:08Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-97vls
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "592"
  uid: 75c30452-ec06-4d2e-a646-974c77c137b5
spec:
  action: Detect
  stackRef:
    name: network
status:
  comparedWith: State
  comparisonNote: 'Compared with the state only: the Stack has preview: true, so PKO
    does not deploy its program'
  completionTime: "2026-12-25T11:08:25Z"
  conditions:
  - lastTransitionTime: "2026-12-25T11:08:25Z"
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
    medium: 1
    pending: 1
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
  message: 0 additions, 0 deletions, and 1 change
  observedGeneration: 1
  pending:
  - path: description
    urn: urn:pulumi:dev::network::folder:index:Thing::db
  phase: Complete
  policyName: production
  reason: Changes
  result: Drifted
  revision: "2"
  severity: Medium
  standing:
    deployment: a7e946aed52b015e
    drift:
      added: 0
      changed: 1
      checkName: network-by-hand-97vls
      fingerprint: 763bc85da93ef5f7a4a73fc586a833d6
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-25T11:07:57Z"
    lastReadTime: "2026-12-25T11:08:25Z"
    reason: Changes
    result: Drifted
    sequence: 14
    time: "2026-12-25T11:08:25Z"
  startTime: "2026-12-25T11:08:13Z"
