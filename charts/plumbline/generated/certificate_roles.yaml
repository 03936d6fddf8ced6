# What the manager needs to issue its own certificate and have the API server trust it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cert-rotation
  namespace: system
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [plumbline-webhook-cert]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cert-rotation
  namespace: system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cert-rotation
subjects:
- kind: ServiceAccount
  name: manager
  namespace: system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cert-rotation
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [plumbline-mutating-webhook-configuration]
  verbs: [update]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations]
  resourceNames: [plumbline-validating-webhook-configuration]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cert-rotation
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cert-rotation
subjects:
- kind: ServiceAccount
  name: manager
  namespace: system
