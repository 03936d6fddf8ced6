# The manager patches Stacks for its annotations. RBAC cannot keep that from their spec. This does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: stack-writes
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [pulumi.com]
      apiVersions: ["*"]
      operations: [UPDATE]
      resources: [stacks]
  matchConditions:
  - name: is-the-manager
    expression: >-
      request.userInfo.username.startsWith('system:serviceaccount:') &&
      request.userInfo.username.endsWith(':plumbline-manager')
  validations:
  - expression: >-
      object.spec == oldObject.spec &&
      object.metadata.?labels == oldObject.metadata.?labels &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
      object.metadata.?annotations[?'pulumi.com/reconciliation-request'] == oldObject.metadata.?annotations[?'pulumi.com/reconciliation-request']
    reason: Forbidden
    message: Plumbline may change only a Stack's annotations, and may not ask PKO to deploy it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: stack-writes
spec:
  policyName: stack-writes
  validationActions: [Deny]
