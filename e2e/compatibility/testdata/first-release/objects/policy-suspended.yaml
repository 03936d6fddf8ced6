apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata:
  creationTimestamp: "2026-12-25T10:35:52Z"
  generation: 1
  name: paused
  namespace: e2e-bjtpq
  resourceVersion: "322"
  uid: 08630d2d-0e2e-4ad5-8aac-739102109675
spec:
  compareWith: State
  defaultIgnores: true
  findingValues: Show
  history:
    keepChangesFor: 720h
    limit: 10
  maxConcurrent: 10
  minSeverity: Low
  parallel: 16
  priority: 0
  remediation:
    maxAttempts: 3
    minSeverity: Low
    requireApproval: WhenRisky
  schedules:
  - cron: 0 3 * * MON-FRI
  stackSelector: {}
  suspend: true
  timeZone: UTC
  timeout: 15m
  undeclaredFields: Ignore
status:
  conditions:
  - lastTransitionTime: "2026-12-25T10:35:52Z"
    message: No checks are made while the policy is suspended
    observedGeneration: 1
    reason: Suspended
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T10:35:52Z"
    message: The policy governs no Stack
    observedGeneration: 1
    reason: NoStacks
    status: Unknown
    type: DriftDetected
  observedGeneration: 1
  summary:
    drifted: 0
    inSync: 0
    overridden: 1
    selected: 1
    unknown: 0
