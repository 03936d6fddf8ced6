apiVersion: auto.pulumi.com/v1alpha1
kind: Update
metadata:
  creationTimestamp: "2026-12-26T21:34:57Z"
  generation: 1
  labels:
    drift.plumbline.dev/stack: unverified
  name: unverified-drift-9a3fc97f-1
  namespace: e2e-2h8lh
  ownerReferences:
  - apiVersion: drift.plumbline.dev/v1alpha1
    controller: true
    kind: DriftCheck
    name: unverified-261226-2204
    uid: bab6f677-4e96-4b29-853c-72a9029a8985
  resourceVersion: "415"
  uid: 53c67662-c820-4908-9f71-653e4cf62f61
spec:
  message: 'Plumbline: fix drift found by unverified-261226-2204'
  refresh: true
  stackName: dev
  target:
  - urn:pulumi:dev::unverified::folder:index:Thing::db
  type: up
  workspaceName: unverified
status:
  conditions:
  - lastTransitionTime: "2026-12-26T21:34:58Z"
    message: ""
    reason: Complete
    status: "False"
    type: Progressing
  - lastTransitionTime: "2026-12-26T21:34:58Z"
    message: ""
    reason: Unknown
    status: "True"
    type: Failed
  - lastTransitionTime: "2026-12-26T21:34:58Z"
    message: ""
    reason: Updated
    status: "True"
    type: Complete
  endTime: "2026-12-26T21:34:58Z"
  message: "pulumi up: exit status 1\nDiagnostics:\n  folder:index:Thing (db):\n    error: not today\n"
  observedGeneration: 1
  startTime: "2026-12-26T21:34:57Z"
