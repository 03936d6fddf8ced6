apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-26T21:34:52Z"
  generation: 1
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: unverified
  name: unverified-ddfd1935b0
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: unverified
    uid: 796e2aca-cb7c-4b46-a48a-b7983593a552
  resourceVersion: "381"
  uid: 9b56e1f3-eb57-4dbe-9680-79e6f5b76566
spec:
  action: Detect
  scheduled:
    policyName: production
    time: "2026-12-26T21:34:52Z"
  stackRef:
    name: unverified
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
    deployment: ed5e60b896a2bea0
    lastReadTime: "2026-12-26T21:34:55Z"
    reason: NoChanges
    result: InSync
    sequence: 1
    time: "2026-12-26T21:34:55Z"
  startTime: "2026-12-26T21:34:52Z"
