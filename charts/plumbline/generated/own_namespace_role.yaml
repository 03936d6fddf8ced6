# What the manager needs in its own namespace: to lead, to read its certificate and
# its receivers, and to store the notifications that it owes. It has no access to Secrets anywhere else.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: own-namespace
  namespace: system
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: own-namespace
  namespace: system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: own-namespace
subjects:
- kind: ServiceAccount
  name: manager
  namespace: system
