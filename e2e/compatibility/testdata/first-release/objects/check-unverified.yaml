apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:37:16Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-gr4n2
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "495"
  uid: 41ba969c-b7fe-407e-aafb-b88eeb610f86
spec:
  action: Remediate
  stackRef:
    name: network
status:
  comparedWith: State
  completionTime: "2026-12-25T11:06:49Z"
  conditions:
  - lastTransitionTime: "2026-12-25T11:06:49Z"
    message: The Update network-drift-d8557b4b-1 failed (kubectl describe update network-drift-d8557b4b-1
      says why), and cache is still gone. The Stack's outputs are stale until its
      next deployment
    observedGeneration: 1
    reason: Failed
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 1
    driftedResources: 2
    high: 2
    removed: 1
    resources: 4
  driftedSince: "2026-12-25T11:06:33Z"
  findings:
  - change: Removed
    name: cache
    severity: High
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::cache
  - actual: large
    change: Changed
    expected: small
    name: web
    path: size
    severity: High
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::web
  fingerprint: 49d5a2db142b211853a94719bdcda44c
  message: 0 additions, 1 deletion, and 1 change
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  remediation:
    message: The Update network-drift-d8557b4b-1 failed (kubectl describe update network-drift-d8557b4b-1
      says why), and cache is still gone. The Stack's outputs are stale until its
      next deployment
    outcome: Failed
    outputsStale: true
    plan:
    - decision: Apply
      operation: Create
      urn: urn:pulumi:dev::network::folder:index:Thing::cache
    - changes:
      - change: Changed
        from: large
        path: size
        to: small
      decision: Apply
      operation: Update
      urn: urn:pulumi:dev::network::folder:index:Thing::web
    requestedBy: sandbox-admin
    unverified:
    - urn: urn:pulumi:dev::network::folder:index:Thing::cache
    - paths:
      - size
      urn: urn:pulumi:dev::network::folder:index:Thing::web
    updates:
    - message: failed (kubectl describe update network-drift-d8557b4b-1 says why)
      name: network-drift-d8557b4b-1
      pod: f9541298-da55-4b1f-9691-89ad0edff346/0
      rules: b012bec2-03a4-4279-889c-f06eb0b158e5/1
      state: Failed
      targets:
      - urn:pulumi:dev::network::folder:index:Thing::cache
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
      checkName: network-by-hand-gr4n2
      fingerprint: 49d5a2db142b211853a94719bdcda44c
      high: 2
      removed: 1
      severity: High
      since: "2026-12-25T11:06:33Z"
    lastReadTime: "2026-12-25T11:06:49Z"
    reason: Changes
    result: Drifted
    sequence: 7
    time: "2026-12-25T11:06:49Z"
  startTime: "2026-12-25T11:06:15Z"
