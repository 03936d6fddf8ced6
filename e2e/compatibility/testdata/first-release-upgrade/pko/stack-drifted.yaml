apiVersion: pulumi.com/v1
kind: Stack
metadata:
  annotations:
    drift.plumbline.dev/announced: '{"drift":"87de201ea14464d09e6a4727b80d10b8","worst":"High","holds":"c7a9885e92e8"}'
    drift.plumbline.dev/last-check-name: drifted-261226-2204
    drift.plumbline.dev/last-check-time: "2026-12-26T22:04:00Z"
  creationTimestamp: "2026-12-26T21:34:50Z"
  generation: 1
  name: drifted
  namespace: e2e-2h8lh
  resourceVersion: "400"
  uid: 3133878f-2512-4850-a528-46e44325b858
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
    name: drifted
  serviceAccountName: pulumi
  stack: dev
status:
  conditions:
  - lastTransitionTime: "2026-12-26T21:34:52Z"
    message: ""
    reason: ProcessingCompleted
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-26T22:04:00Z"
    message: 0 additions, 0 deletions, and 1 change
    reason: Changes
    status: "True"
    type: DriftDetected
  lastUpdate:
    generation: 1
    lastAttemptedCommit: "1"
    lastResyncTime: "2026-12-26T21:34:52Z"
    lastSuccessfulCommit: "1"
    name: drifted-1a2b44725cf
    state: succeeded
    type: up
  observedGeneration: 1
  outputs:
    dbId: db@zf3obn7s
