apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-26T21:34:55Z"
  generation: 1
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: drifted
  name: drifted-261226-2204
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: drifted
    uid: 3133878f-2512-4850-a528-46e44325b858
  resourceVersion: "398"
  uid: 8293ac23-5fe6-4f5a-861c-fbd49207f4ad
spec:
  action: Remediate
  scheduled:
    policyName: production
    time: "2026-12-26T22:04:00Z"
  stackRef:
    name: drifted
status:
  comparedWith: State
  completionTime: "2026-12-26T22:04:00Z"
  conditions:
  - lastTransitionTime: "2026-12-26T22:04:00Z"
    message: 'Nothing was applied: db is in the policy''s remediation.exclude'
    observedGeneration: 1
    reason: Changes
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 1
    driftedResources: 1
    high: 1
    removed: 0
    resources: 3
  driftedSince: "2026-12-26T22:04:00Z"
  findings:
  - actual: sg-dev
    change: Changed
    expected: sg-prod
    name: db
    path: securityGroupIds[0]
    severity: High
    type: folder:index:Thing
    urn: urn:pulumi:dev::drifted::folder:index:Thing::db
  fingerprint: 87de201ea14464d09e6a4727b80d10b8
  message: 0 additions, 0 deletions, and 1 change
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  remediation:
    holds:
    - message: db is in the policy's remediation.exclude
      reason: Excluded
      urn: urn:pulumi:dev::drifted::folder:index:Thing::db
    message: 'Nothing was applied: db is in the policy''s remediation.exclude'
    requestedBy: system:serviceaccount:plumbline-system:plumbline-manager
  result: Drifted
  revision: "1"
  severity: High
  standing:
    changed: true
    deployment: 6a608e4ad986407c
    drift:
      added: 0
      changed: 1
      checkName: drifted-261226-2204
      fingerprint: 87de201ea14464d09e6a4727b80d10b8
      high: 1
      removed: 0
      severity: High
      since: "2026-12-26T22:04:00Z"
    lastReadTime: "2026-12-26T22:04:00Z"
    reason: Changes
    result: Drifted
    sequence: 2
    time: "2026-12-26T22:04:00Z"
  startTime: "2026-12-26T22:04:00Z"
