apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:39:08Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-97vls
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "587"
  uid: 75c30452-ec06-4d2e-a646-974c77c137b5
spec:
  action: Detect
  stackRef:
    name: network
status:
  conditions:
  - lastTransitionTime: "2026-12-25T11:08:07Z"
    message: ""
    observedGeneration: 1
    reason: Running
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-25T11:08:07Z"
    message: Reading the live resources
    observedGeneration: 1
    reason: Running
    status: "False"
    type: Complete
  observedGeneration: 1
  phase: Running
  policyName: production
  startTime: "2026-12-25T11:08:13Z"
  waitingSince: "2026-12-25T11:08:07Z"
