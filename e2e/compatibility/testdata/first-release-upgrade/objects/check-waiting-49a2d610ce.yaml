apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-26T21:34:52Z"
  generation: 1
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: waiting
  name: waiting-49a2d610ce
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: waiting
    uid: 18860994-f7ca-42de-a3f5-7c69c9b9f6bc
  resourceVersion: "387"
  uid: 794eb094-9486-4a31-a049-836ba5adeaf6
spec:
  action: Detect
  scheduled:
    policyName: production
    time: "2026-12-26T21:34:52Z"
  stackRef:
    name: waiting
status:
  comparedWith: State
  completionTime: "2026-12-26T21:34:55Z"
  conditions:
  - lastTransitionTime: "2026-12-26T21:34:55Z"
    message: No changes detected
    observedGeneration: 1
    reason: NoChanges
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 0
    removed: 0
    resources: 3
  message: No changes detected
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: NoChanges
  result: InSync
  revision: "1"
  standing:
    cleanSince: "2026-12-26T21:34:55Z"
    deployment: 5781ad6c3609cfd4
    lastReadTime: "2026-12-26T21:34:55Z"
    reason: NoChanges
    result: InSync
    sequence: 1
    time: "2026-12-26T21:34:55Z"
  startTime: "2026-12-26T21:34:52Z"
