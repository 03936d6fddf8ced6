apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: system:serviceaccount:plumbline-system:plumbline-manager
  creationTimestamp: "2026-12-25T10:35:52Z"
  generation: 1
  labels:
    drift.plumbline.dev/policy: production
    drift.plumbline.dev/stack: network
  name: network-a766327fdf
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "330"
  uid: 276eb1fb-541d-48b9-bd91-2c2af44f75d9
spec:
  action: Detect
  scheduled:
    policyName: production
    time: "2026-12-25T10:35:52Z"
  stackRef:
    name: network
status:
  comparedWith: State
  completionTime: "2026-12-25T10:36:01Z"
  conditions:
  - lastTransitionTime: "2026-12-25T10:36:01Z"
    message: No changes detected
    observedGeneration: 1
    reason: NoChanges
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 0
    removed: 0
    resources: 4
  message: No changes detected
  observedGeneration: 1
  phase: Complete
  policyName: production
  reason: NoChanges
  result: InSync
  revision: "1"
  standing:
    cleanSince: "2026-12-25T10:36:01Z"
    deployment: 9710e864e60fe3e9
    lastReadTime: "2026-12-25T10:36:01Z"
    reason: NoChanges
    result: InSync
    sequence: 1
    time: "2026-12-25T10:36:01Z"
  startTime: "2026-12-25T10:35:52Z"
