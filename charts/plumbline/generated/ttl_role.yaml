apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plumbline-ttl
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
rules:
- {apiGroups: [pulumi.com], resources: [stacks], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: plumbline-ttl
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: plumbline-ttl}
subjects:
- {kind: ServiceAccount, name: plumbline-manager, namespace: plumbline-system}
