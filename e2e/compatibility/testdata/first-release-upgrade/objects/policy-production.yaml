apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata:
  creationTimestamp: "2026-12-26T21:34:52Z"
  generation: 1
  name: production
  namespace: e2e-2h8lh
  resourceVersion: "440"
  uid: 437185b5-9525-427a-9aed-e68e6d152e37
spec:
  compareWith: State
  defaultIgnores: true
  findingValues: Show
  history:
    keepChangesFor: 720h
    limit: 10
  maxConcurrent: 10
  minSeverity: Low
  notify:
  - receiver: webhook
  parallel: 16
  priority: 0
  remediation:
    exclude:
    - name: db
      stack: drifted
    maxAttempts: 3
    minSeverity: Low
    requireApproval: WhenRisky
  schedules:
  - autoRemediate: true
    cron: 4 * * * *
  stackSelector: {}
  suspend: false
  timeZone: UTC
  timeout: 15m
  undeclaredFields: Ignore
status:
  conditions:
  - lastTransitionTime: "2026-12-26T21:34:52Z"
    message: Checks are scheduled
    observedGeneration: 1
    reason: Scheduled
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T21:34:58Z"
    message: 'Drifted Stacks: 3 (drifted, unverified, waiting). Findings: 1 High,
      2 Medium, 0 Low'
    observedGeneration: 1
    reason: Changes
    status: "True"
    type: DriftDetected
  lastScheduleTime: "2026-12-26T22:04:00Z"
  nextScheduleTime: "2026-12-26T23:04:00Z"
  observedGeneration: 1
  stacks:
  - lastCheckName: drifted-261226-2204
    lastCheckTime: "2026-12-26T22:04:00Z"
    message: 0 additions, 0 deletions, and 1 change
    name: drifted
    result: Drifted
    severity: High
  - lastCheckName: unverified-by-hand-rhdc2
    lastCheckTime: "2026-12-26T22:06:05Z"
    message: 0 additions, 0 deletions, and 1 change
    name: unverified
    result: Drifted
    severity: Medium
  - lastCheckName: waiting-by-hand-zw69g
    lastCheckTime: "2026-12-26T22:06:04Z"
    message: 0 additions, 0 deletions, and 1 change
    name: waiting
    result: Drifted
    severity: Medium
  summary:
    drifted: 3
    inSync: 0
    overridden: 0
    selected: 3
    unknown: 0
