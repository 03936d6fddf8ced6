# RBAC cannot narrow pods/exec to a pattern of names or to a container. This does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: workspace-exec
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      operations: [CONNECT]
      resources: [pods/exec]
  matchConditions:
  # In any namespace, so that an overlay that moves the manager does not set it free.
  - name: is-the-manager
    expression: >-
      request.userInfo.username.startsWith('system:serviceaccount:') &&
      request.userInfo.username.endsWith(':plumbline-manager')
  validations:
  - expression: request.name.endsWith('-workspace-0')
    reason: Forbidden
    message: Plumbline may exec only into pods named *-workspace-0
  - expression: has(object.container) && object.container == 'pulumi'
    reason: Forbidden
    message: Plumbline may exec only into the container named pulumi
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: workspace-exec
spec:
  policyName: workspace-exec
  validationActions: [Deny]
