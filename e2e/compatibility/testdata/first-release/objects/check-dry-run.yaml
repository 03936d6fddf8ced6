apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  annotations:
    drift.plumbline.dev/requested-by: sandbox-admin
  creationTimestamp: "2026-12-25T10:38:48Z"
  generateName: network-by-hand-
  generation: 1
  labels:
    drift.plumbline.dev/stack: network
  name: network-by-hand-bwqsn
  namespace: e2e-bjtpq
  ownerReferences:
  - apiVersion: pulumi.com/v1
    kind: Stack
    name: network
    uid: e8adfc35-93ef-46f6-afab-0ef14c5bfff9
  resourceVersion: "516"
  uid: cef6df4c-9293-4863-8aeb-a086d249a44c
spec:
  action: Remediate
  dryRun: true
  requireApproval: true
  stackRef:
    name: network
status:
  comparedWith: State
  completionTime: "2026-12-25T11:07:57Z"
  conditions:
  - lastTransitionTime: "2026-12-25T11:07:57Z"
    message: 'Nothing was applied: this is a dry run'
    observedGeneration: 1
    reason: Changes
    status: "True"
    type: Complete
  counts:
    added: 0
    changed: 102
    driftedResources: 1
    medium: 102
    removed: 0
    resources: 4
  driftedSince: "2026-12-25T11:07:57Z"
  findings:
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k0
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k1
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k10
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k100
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k101
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k11
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k12
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k13
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k14
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k15
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k16
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k17
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k18
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k19
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k2
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k20
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k21
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k22
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k23
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k24
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k25
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k26
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k27
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k28
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k29
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k3
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k30
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k31
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k32
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k33
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k34
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k35
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k36
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k37
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k38
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k39
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k4
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k40
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k41
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k42
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k43
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k44
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k45
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k46
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k47
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k48
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k49
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k5
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k50
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k51
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k52
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k53
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k54
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k55
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k56
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k57
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k58
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k59
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k6
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k60
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k61
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k62
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k63
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k64
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k65
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k66
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k67
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k68
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k69
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k7
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k70
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k71
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k72
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k73
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k74
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k75
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k76
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k77
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k78
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k79
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k8
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k80
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k81
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k82
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k83
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k84
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k85
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k86
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k87
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k88
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k89
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k9
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k90
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k91
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k92
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k93
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k94
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k95
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k96
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  - actual: b
    change: Changed
    expected: a
    name: wide
    path: settings.k97
    severity: Medium
    type: folder:index:Thing
    urn: urn:pulumi:dev::network::folder:index:Thing::wide
  fingerprint: dc06fd1303ebbaccf4be7d417d364b6a
  message: 0 additions, 0 deletions, and 102 changes
  observedGeneration: 1
  omittedFindings: 2
  phase: Complete
  policyName: production
  reason: Changes
  remediation:
    holds:
    - message: this fix needs approval
      reason: ApprovalRequired
    message: 'Nothing was applied: this is a dry run'
    plan:
    - changes:
      - change: Changed
        from: b
        path: settings.k0
        to: a
      - change: Changed
        from: b
        path: settings.k1
        to: a
      - change: Changed
        from: b
        path: settings.k10
        to: a
      - change: Changed
        from: b
        path: settings.k100
        to: a
      - change: Changed
        from: b
        path: settings.k101
        to: a
      - change: Changed
        from: b
        path: settings.k11
        to: a
      - change: Changed
        from: b
        path: settings.k12
        to: a
      - change: Changed
        from: b
        path: settings.k13
        to: a
      - change: Changed
        from: b
        path: settings.k14
        to: a
      - change: Changed
        from: b
        path: settings.k15
        to: a
      - change: Changed
        from: b
        path: settings.k16
        to: a
      - change: Changed
        from: b
        path: settings.k17
        to: a
      - change: Changed
        from: b
        path: settings.k18
        to: a
      - change: Changed
        from: b
        path: settings.k19
        to: a
      - change: Changed
        from: b
        path: settings.k2
        to: a
      - change: Changed
        from: b
        path: settings.k20
        to: a
      - change: Changed
        from: b
        path: settings.k21
        to: a
      - change: Changed
        from: b
        path: settings.k22
        to: a
      - change: Changed
        from: b
        path: settings.k23
        to: a
      - change: Changed
        from: b
        path: settings.k24
        to: a
      decision: Hold
      omittedChanges: 82
      operation: Update
      urn: urn:pulumi:dev::network::folder:index:Thing::wide
    requestedBy: sandbox-admin
  result: Drifted
  revision: "1"
  severity: Medium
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
      changed: 102
      checkName: network-by-hand-bwqsn
      fingerprint: dc06fd1303ebbaccf4be7d417d364b6a
      medium: 102
      removed: 0
      severity: Medium
      since: "2026-12-25T11:07:57Z"
    lastReadTime: "2026-12-25T11:07:57Z"
    reason: Changes
    result: Drifted
    sequence: 11
    time: "2026-12-25T11:07:57Z"
  startTime: "2026-12-25T11:07:47Z"
