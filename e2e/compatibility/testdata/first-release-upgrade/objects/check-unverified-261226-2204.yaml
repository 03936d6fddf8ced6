apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-26T21:34:55Z"
  finalizers:
  - drift.plumbline.dev/unverified
  generation: 1
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: unverified
  name: unverified-261226-2204
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: unverified
    uid: 796e2aca-cb7c-4b46-a48a-b7983593a552
  resourceVersion: "427"
  uid: bab6f677-4e96-4b29-853c-72a9029a8985
spec:
  action: Remediate
  scheduled:
    policyName: production
    time: "2026-12-26T22:04:00Z"
  stackRef:
    name: unverified
status:
  comparedWith: State
  completionTime: "2026-12-26T22:04:03Z"
  conditions:
  - lastTransitionTime: "2026-12-26T22:04:03Z"
    message: The Update unverified-drift-9a3fc97f-1 failed (kubectl describe update
      unverified-drift-9a3fc97f-1 says why), and db still differs from the program
      at size
    observedGeneration: 1
    reason: Failed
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
    attempt: 1
    message: The Update unverified-drift-9a3fc97f-1 failed (kubectl describe update
      unverified-drift-9a3fc97f-1 says why), and db still differs from the program
      at size
    outcome: Failed
    plan:
    - changes:
      - change: Changed
        from: huge
        path: size
        to: small
      decision: Apply
      operation: Update
      urn: urn:pulumi:dev::unverified::folder:index:Thing::db
    requestedBy: system:serviceaccount:plumbline-system:plumbline-manager
    unverified:
    - paths:
      - size
      urn: urn:pulumi:dev::unverified::folder:index:Thing::db
    updates:
    - message: failed (kubectl describe update unverified-drift-9a3fc97f-1 says why)
      name: unverified-drift-9a3fc97f-1
      pod: c52b113a-7eed-40bc-aa4f-60d971255463/0
      rules: 437185b5-9525-427a-9aed-e68e6d152e37/1
      state: Failed
      targets:
      - urn:pulumi:dev::unverified::folder:index:Thing::db
  result: Drifted
  revision: "1"
  severity: Medium
  standing:
    attempts:
    - count: 1
      key: 7e6bb9991949
    changed: true
    deployment: ed5e60b896a2bea0
    drift:
      added: 0
      changed: 1
      checkName: unverified-261226-2204
      fingerprint: 0592bc2da9f12331275a7b9eb7db0963
      medium: 1
      removed: 0
      severity: Medium
      since: "2026-12-26T22:04:02Z"
    lastReadTime: "2026-12-26T22:04:03Z"
    reason: Changes
    result: Drifted
    sequence: 3
    time: "2026-12-26T22:04:03Z"
  startTime: "2026-12-26T22:04:00Z"
