apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-26T21:34:55Z"
  generation: 1
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: waiting
  name: waiting-261226-2204
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: waiting
    uid: 18860994-f7ca-42de-a3f5-7c69c9b9f6bc
  resourceVersion: "418"
  uid: 34576830-651a-453a-b975-2fbad8053fc0
spec:
  action: Remediate
  scheduled:
    policyName: production
    time: "2026-12-26T22:04:00Z"
  stackRef:
    name: waiting
status:
  comparedWith: State
  conditions:
  - lastTransitionTime: "2026-12-26T22:04:00Z"
    message: ""
    observedGeneration: 1
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-26T22:04:00Z"
    message: 'Waiting for approval: db would be replaced. To see the plan and approve
      it: plumbline approve waiting -n e2e-2h8lh'
    observedGeneration: 1
    reason: AwaitingApproval
    status: "False"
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
  phase: AwaitingApproval
  policyName: production
  reason: Changes
  remediation:
    heldFingerprint: d5d0d44bea908ee5187df3ba03e41b7c
    holds:
    - message: db would be replaced
      reason: Replaces
      urn: urn:pulumi:dev::waiting::folder:index:Thing::db
    message: 'Waiting for approval: db would be replaced. To see the plan and approve
      it: plumbline approve waiting -n e2e-2h8lh'
    plan:
    - changes:
      - change: Changed
        from: west
        path: zone
        to: east
      decision: Hold
      operation: Replace
      urn: urn:pulumi:dev::waiting::folder:index:Thing::db
    - changes:
      - change: Changed
        from: db@slopsnsl
        path: ref
        to: '[known after the fix]'
      decision: Hold
      operation: Update
      urn: urn:pulumi:dev::waiting::folder:index:Thing::app
    planDigest: cb69d11e38b5168cfb9ba0a9664f020e
    requestedBy: system:serviceaccount:plumbline-system:plumbline-manager
  result: Drifted
  revision: "1"
  severity: Medium
  standing:
    changed: true
    deployment: 5781ad6c3609cfd4
    drift:
      added: 0
      changed: 1
      checkName: waiting-261226-2204
      fingerprint: d5d0d44bea908ee5187df3ba03e41b7c
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-26T22:04:03Z"
    lastReadTime: "2026-12-26T22:04:03Z"
    reason: Changes
    result: Drifted
    sequence: 2
    time: "2026-12-26T22:04:03Z"
  startTime: "2026-12-26T22:04:00Z"
