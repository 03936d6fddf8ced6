apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-26T21:34:52Z"
  generation: 1
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: drifted
  name: drifted-b7fc0254e9
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: drifted
    uid: 3133878f-2512-4850-a528-46e44325b858
  resourceVersion: "384"
  uid: c39106ad-40b9-43e3-b0b8-9178c8939402
spec:
  action: Detect
  scheduled:
    policyName: production
    time: "2026-12-26T21:34:52Z"
  stackRef:
    name: drifted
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
    deployment: 6a608e4ad986407c
    lastReadTime: "2026-12-26T21:34:55Z"
    reason: NoChanges
    result: InSync
    sequence: 1
    time: "2026-12-26T21:34:55Z"
  startTime: "2026-12-26T21:34:52Z"
