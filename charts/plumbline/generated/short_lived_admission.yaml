# Making a Workspace is running a pod as any ServiceAccount of its namespace. These narrow that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: plumbline-workspace-owner
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [auto.pulumi.com], apiVersions: ["*"], operations: [CREATE, DELETE], resources: [workspaces]}
  matchConditions:
  - name: is-the-manager
    expression: >-
      request.userInfo.username.startsWith('system:serviceaccount:') &&
      request.userInfo.username.endsWith(':plumbline-manager')
  variables:
  - {name: metadata, expression: "request.operation == 'DELETE' ? oldObject.metadata : object.metadata"}
  validations:
  - expression: >-
      variables.metadata.?labels[?'drift.plumbline.dev/stack'].hasValue() &&
      variables.metadata.?ownerReferences.orValue([]).exists(owner,
      owner.kind == 'DriftCheck' && owner.apiVersion.startsWith('drift.plumbline.dev/') && owner.?controller.orValue(false))
    reason: Forbidden
    message: Plumbline may create and delete only Workspaces that a DriftCheck controls
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: plumbline-workspace-owner
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  policyName: plumbline-workspace-owner
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: plumbline-workspace-account
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: pulumi.com/v1, kind: Stack}
  matchConstraints:
    # Without this, a namespace with no Stacks could have no Workspace of anyone's.
    objectSelector:
      matchExpressions:
      - {key: drift.plumbline.dev/stack, operator: Exists}
    resourceRules:
    - {apiGroups: [auto.pulumi.com], apiVersions: ["*"], operations: [CREATE], resources: [workspaces]}
  matchConditions:
  - name: is-the-manager
    expression: >-
      request.userInfo.username.startsWith('system:serviceaccount:') &&
      request.userInfo.username.endsWith(':plumbline-manager')
  variables:
  - name: account
    expression: object.spec.?podTemplate.?spec.?serviceAccountName.or(object.spec.?serviceAccountName).orValue('default')
  - name: template
    expression: params.spec.?workspaceTemplate.?spec.orValue({})
  - name: stackAccount
    expression: >-
      variables.template.?podTemplate.?spec.?serviceAccountName.or(variables.template.?serviceAccountName)
      .or(params.spec.?serviceAccountName).orValue('default')
  validations:
  - expression: params.metadata.name != object.metadata.labels['drift.plumbline.dev/stack'] || variables.account == variables.stackAccount
    reason: Forbidden
    message: Plumbline may create a Workspace only with its Stack's ServiceAccount
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: plumbline-workspace-account
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  policyName: plumbline-workspace-account
  validationActions: [Deny]
  paramRef:
    selector: {}
    parameterNotFoundAction: Deny
