apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftPolicy
metadata:
  creationTimestamp: "2026-12-25T10:35:52Z"
  generation: 1
  name: production
  namespace: e2e-bjtpq
  resourceVersion: "501"
  uid: b012bec2-03a4-4279-889c-f06eb0b158e5
spec:
  compareWith: State
  defaultIgnores: true
  findingValues: Show
  history:
    keepChangesFor: 720h
    limit: 10
  ignore:
  - name: web
    paths:
    - tags.owner
    stack: net*
    type: folder:*
  maxConcurrent: 10
  minSeverity: Low
  notify:
  - events:
    - Drifted
    - Failed
    minSeverity: High
    receiver: on-call
  parallel: 16
  priority: 10
  remediation:
    exclude:
    - name: '*'
      stack: '*'
      type: aws:rds/*
    maxAttempts: 3
    minSeverity: Low
    requireApproval: WhenRisky
  schedules:
  - autoRemediate: true
    cron: 5 * * * *
  severityRules:
  - name: web
    paths:
    - size
    severity: High
    stack: net*
    type: folder:*
  stackSelector:
    matchExpressions:
    - key: tier
      operator: NotIn
      values:
      - lab
    matchLabels:
      env: production
  suspend: false
  timeZone: UTC
  timeout: 15m
  undeclaredFields: Ignore
status:
  conditions:
  - lastTransitionTime: "2026-12-25T10:35:52Z"
    message: Checks are scheduled
    observedGeneration: 1
    reason: Scheduled
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T10:38:43Z"
    message: No changes detected
    observedGeneration: 1
    reason: NoChanges
    status: "False"
    type: DriftDetected
  lastScheduleTime: "2026-12-25T11:05:00Z"
  nextScheduleTime: "2026-12-25T12:05:00Z"
  observedGeneration: 1
  stacks:
  - lastCheckName: network-by-hand-w62br
    lastCheckTime: "2026-12-25T11:07:25Z"
    message: 0 additions, 1 deletion, and 0 changes
    name: network
    result: Drifted
    severity: High
  summary:
    drifted: 1
    inSync: 0
    overridden: 0
    selected: 1
    unknown: 0
