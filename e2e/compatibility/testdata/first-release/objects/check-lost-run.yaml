apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/approved-by: sandbox-admin
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-25T10:36:01Z"
  finalizers:
  - drift.plumbline.dev/unverified
  generation: 2
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: network
  name: network-261225-1105
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "379"
  uid: 458dbd72-080e-4329-8982-a530c857e791
spec:
  action: Remediate
  approvedPlan: 1a111e55ee2bf7054694b98aa80e0fa9
  scheduled:
    policyName: production
    time: "2026-12-25T11:05:00Z"
  stackRef:
    name: network
status:
  comparedWith: State
  conditions:
  - lastTransitionTime: "2026-12-25T11:05:00Z"
    message: ""
    observedGeneration: 2
    reason: RunLost
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-25T11:05:00Z"
    message: 'The run was lost: the manager restarted'
    observedGeneration: 2
    reason: RunLost
    status: "False"
    type: Complete
  counts:
    added: 0
    changed: 3
    driftedResources: 2
    high: 1
    low: 1
    medium: 1
    removed: 0
    resources: 4
  driftedSince: "2026-12-25T11:05:16Z"
  findings:
  - actual: sg-dev
    change: Changed
    expected: sg-prod
    name: web
    path: securityGroupIds[0]
    severity: High
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::web
  - actual: b
    change: Changed
    expected: a
    name: db
    path: zone
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::db
  - actual: changed
    change: Changed
    expected: front
    name: web
    path: description
    severity: Low
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::web
  fingerprint: a159359105c63117ceb554ebb7224efb
  lostRuns: 1
  message: 0 additions, 0 deletions, and 3 changes
  observedGeneration: 2
  phase: Pending
  policyName: production
  reason: Changes
  remediation:
    attempt: 1
    heldFingerprint: 86000d484a016a56770332a6ae568065
    holds:
    - message: db would be replaced
      reason: Replaces
      urn: urn:pulumi:dev::network::folder:index:Thing::db
    message: 'Waiting for approval: db would be replaced. To see the plan and approve
      it: plumbline approve network -n e2e-bjtpq'
    plan:
    - changes:
      - change: Changed
        from: changed
        path: description
        to: front
      - change: Changed
        from: sg-dev
        path: securityGroupIds[0]
        to: sg-prod
      decision: Verified
      operation: Update
      urn: urn:pulumi:dev::network::folder:index:Thing::web
    - changes:
      - change: Changed
        from: b
        path: zone
        to: a
      decision: Hold
      operation: Replace
      urn: urn:pulumi:dev::network::folder:index:Thing::db
    planDigest: 1a111e55ee2bf7054694b98aa80e0fa9
    requestedBy: system:serviceaccount:plumbline-system:plumbline-manager
    updates:
    - name: network-drift-50293c15-1
      pod: f9541298-da55-4b1f-9691-89ad0edff346/0
      rules: b012bec2-03a4-4279-889c-f06eb0b158e5/1
      state: Succeeded
      targets:
      - urn:pulumi:dev::network::folder:index:Thing::web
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
      changed: 1
      checkName: network-261225-1105
      fingerprint: 86000d484a016a56770332a6ae568065
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-25T11:05:16Z"
    lastReadTime: "2026-12-25T11:05:34Z"
    reason: Changes
    result: Drifted
    sequence: 3
    time: "2026-12-25T11:05:34Z"
  startTime: "2026-12-25T11:05:00Z"
