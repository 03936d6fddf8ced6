apiVersion: pulumi.com/v1
kind: Stack
metadata:
  annotations:
    drift.plumbline.dev/announced: '{"drift":"0592bc2da9f12331275a7b9eb7db0963","worst":"Medium","fix":3}'
    drift.plumbline.dev/last-check-name: unverified-by-hand-rhdc2
    drift.plumbline.dev/last-check-time: "2026-12-26T22:06:05Z"
  creationTimestamp: "2026-12-26T21:34:50Z"
  generation: 1
  name: unverified
  namespace: e2e-2h8lh
  resourceVersion: "439"
  uid: 796e2aca-cb7c-4b46-a48a-b7983593a552
spec:
  envRefs:
    FOLDER_CLOUD_DIR:
      literal:
        value: /cloud
      type: Literal
    PULUMI_CONFIG_PASSPHRASE:
      literal:
        value: e2e
      type: Literal
  programRef:
    name: unverified
  serviceAccountName: pulumi
  stack: dev
status:
  conditions:
  - lastTransitionTime: "2026-12-26T21:34:52Z"
    message: ""
    reason: ProcessingCompleted
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T22:04:02Z"
    message: 0 additions, 0 deletions, and 1 change
    reason: Changes
    status: "True"
    type: DriftDetected
  lastUpdate:
    generation: 1
    lastAttemptedCommit: "1"
    lastResyncTime: "2026-12-26T21:34:52Z"
    lastSuccessfulCommit: "1"
    name: unverified-1a2b4472600
    state: succeeded
    type: up
  observedGeneration: 1
  outputs:
    dbId: db@5e4j7ecz
