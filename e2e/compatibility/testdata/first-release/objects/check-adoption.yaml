apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:38:58Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-65k68
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "526"
  uid: 96cf21ba-1748-4a3b-9557-aee40a65c210
spec:
  action: Adopt
  stackRef:
    name: network
status:
  comparedWith: State
  completionTime: "2026-12-25T11:08:02Z"
  conditions:
  - lastTransitionTime: "2026-12-25T11:08:02Z"
    message: 'Nothing was applied: the program would put cache back on its next deployment:
      change it as programEdits lists'
    observedGeneration: 1
    reason: NotFixable
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 2
    driftedResources: 1
    low: 1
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
  - actual: by hand
    change: Changed
    expected: cache
    name: cache
    path: description
    severity: Low
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::cache
  fingerprint: 24671681d2b3d305b102cc98bea536a7
  message: 0 additions, 0 deletions, and 2 changes
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  remediation:
    holds:
    - message: 'the program would put cache back on its next deployment: change it
        as programEdits lists'
      reason: ProgramDiffers
      urn: urn:pulumi:dev::network::folder:index:Thing::cache
    message: 'Nothing was applied: the program would put cache back on its next deployment:
      change it as programEdits lists'
    outcome: NotFixable
    programEdits:
    - change: Changed
      path: description
      urn: urn:pulumi:dev::network::folder:index:Thing::cache
      value: by hand
    - change: Changed
      path: size
      urn: urn:pulumi:dev::network::folder:index:Thing::cache
      value: large
    requestedBy: sandbox-admin
  result: Drifted
  revision: "1"
  severity: Medium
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
      changed: 2
      checkName: network-by-hand-65k68
      fingerprint: 24671681d2b3d305b102cc98bea536a7
      low: 1
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-25T11:07:57Z"
    lastReadTime: "2026-12-25T11:08:02Z"
    reason: Changes
    result: Drifted
    sequence: 12
    time: "2026-12-25T11:08:02Z"
  startTime: "2026-12-25T11:07:57Z"
