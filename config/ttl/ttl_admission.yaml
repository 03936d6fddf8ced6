# Deleting a Stack destroys its resources. This confines that to the Namespaces that allow it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: plumbline-stack-deletes
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [pulumi.com], apiVersions: ["*"], operations: [DELETE], resources: [stacks]}
  matchConditions:
  - name: is-the-manager
    expression: >-
      request.userInfo.username.startsWith('system:serviceaccount:') &&
      request.userInfo.username.endsWith(':plumbline-manager')
  validations:
  - expression: >-
      has(namespaceObject.metadata.annotations) && 'drift.plumbline.dev/allow-ttl' in namespaceObject.metadata.annotations &&
      namespaceObject.metadata.annotations['drift.plumbline.dev/allow-ttl'].trim().lowerAscii() == 'true'
    reason: Forbidden
    message: Plumbline may delete Stacks only in a Namespace with drift.plumbline.dev/allow-ttl
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: plumbline-stack-deletes
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  policyName: plumbline-stack-deletes
  validationActions: [Deny]
