apiVersion: pulumi.com/v1
kind: Stack
metadata:
  annotations:
    drift.plumbline.dev/announced: '{"drift":"d5d0d44bea908ee5187df3ba03e41b7c","worst":"Medium","plan":"cb69d11e38b5168cfb9ba0a9664f020e"}'
    drift.plumbline.dev/last-check-name: waiting-by-hand-zw69g
    drift.plumbline.dev/last-check-time: "2026-12-26T22:06:04Z"
  creationTimestamp: "2026-12-26T21:34:50Z"
  generation: 1
  name: waiting
  namespace: e2e-2h8lh
  resourceVersion: "434"
  uid: 18860994-f7ca-42de-a3f5-7c69c9b9f6bc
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
    name: waiting
  serviceAccountName: pulumi
  stack: dev
status:
  conditions:
  - lastTransitionTime: "2026-12-26T21:34:52Z"
    message: ""
    reason: ProcessingCompleted
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T22:04:03Z"
    message: 0 additions, 0 deletions, and 1 change
    reason: Changes
    status: "True"
    type: DriftDetected
  lastUpdate:
    generation: 1
    lastAttemptedCommit: "1"
    lastResyncTime: "2026-12-26T21:34:52Z"
    lastSuccessfulCommit: "1"
    name: waiting-1a2b4472635
    state: succeeded
    type: up
  observedGeneration: 1
  outputs:
    dbId: db@slopsnsl
