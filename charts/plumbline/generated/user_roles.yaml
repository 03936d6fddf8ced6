# Each role includes the one before. None can change a Stack or write a status,
# and none is aggregated into view or edit: findings show live cloud values.
# Namespaces are read for their holds and limits.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: viewer
rules:
- apiGroups: [drift.plumbline.dev]
  resources: [driftpolicies, driftchecks, driftexceptions, stackdrifts, driftledgers, clusterdriftpolicies]
  verbs: [get, list, watch]
- apiGroups: [pulumi.com]
  resources: [stacks]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: editor
rules:
- apiGroups: [drift.plumbline.dev]
  resources: [driftpolicies]
  verbs: [get, list, watch, create, update, patch, delete]
# Checks are the record of drift and of fixes, so an editor only adds to them.
- apiGroups: [drift.plumbline.dev]
  resources: [driftchecks]
  verbs: [get, list, watch, create]
- apiGroups: [drift.plumbline.dev]
  resources: [driftexceptions, stackdrifts, driftledgers, clusterdriftpolicies]
  verbs: [get, list, watch]
- apiGroups: [pulumi.com]
  resources: [stacks]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: remediator
rules:
- apiGroups: [drift.plumbline.dev]
  resources: [driftpolicies, driftchecks, driftexceptions]
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [drift.plumbline.dev]
  resources: [driftchecks]
  verbs: [remediate]
- apiGroups: [drift.plumbline.dev]
  resources: [stackdrifts, driftledgers, clusterdriftpolicies]
  verbs: [get, list, watch]
- apiGroups: [pulumi.com]
  resources: [stacks]
  verbs: [get, list, watch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
