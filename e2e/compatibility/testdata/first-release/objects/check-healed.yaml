apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:38:00Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-w62br
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "496"
  uid: dc95e5a8-8740-467d-a24c-89a212e9282e
spec:
  action: Remediate
  stackRef:
    name: network
status:
  comparedWith: State
  completionTime: "2026-12-25T11:07:41Z"
  conditions:
  - lastTransitionTime: "2026-12-25T11:07:41Z"
    message: 'Fixed and verified: cache. The Stack''s outputs are stale until its
      next deployment'
    observedGeneration: 1
    reason: Healed
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 0
    driftedResources: 1
    high: 1
    removed: 1
    resources: 3
  driftedSince: "2026-12-25T11:06:33Z"
  findings:
  - change: Removed
    name: cache
    severity: High
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::cache
  fingerprint: e5a49a96cf035ec64d04619b4f132c08
  message: 0 additions, 1 deletion, and 0 changes
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: Changes
  remediation:
    message: 'Fixed and verified: cache. The Stack''s outputs are stale until its
      next deployment'
    outcome: Healed
    outputsStale: true
    plan:
    - decision: Verified
      operation: Create
      urn: urn:pulumi:dev::network::folder:index:Thing::cache
    requestedBy: sandbox-admin
    updates:
    - name: network-drift-d4319a3a-1
      optionalTargets: true
      pod: f9541298-da55-4b1f-9691-89ad0edff346/0
      rules: b012bec2-03a4-4279-889c-f06eb0b158e5/1
      state: Succeeded
      targets:
      - urn:pulumi:dev::network::folder:index:Thing::cache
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
    cleanSince: "2026-12-25T11:07:41Z"
    deployment: 9710e864e60fe3e9
    lastReadTime: "2026-12-25T11:07:41Z"
    reason: NoChanges
    result: InSync
    sequence: 10
    time: "2026-12-25T11:07:41Z"
    watched:
    - paths:
      - size
      urn: urn:pulumi:dev::network::folder:index:Thing::web
  startTime: "2026-12-25T11:06:59Z"
