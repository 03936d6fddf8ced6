# Has cert-manager issue the webhook's certificate, and takes away the manager's rights to do so.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- certificates.yaml

patches:
- target: {kind: Deployment, name: plumbline-manager}
  patch: |
    - {op: test, path: /spec/template/spec/containers/0/args/5, value: --webhook-cert-rotation=true}
    - {op: replace, path: /spec/template/spec/containers/0/args/5, value: --webhook-cert-rotation=false}
- target: {kind: .*WebhookConfiguration, name: plumbline-.*}
  patch: |
    kind: any
    metadata:
      name: any
      annotations:
        cert-manager.io/inject-ca-from: plumbline-system/plumbline-webhook-cert
- target: {name: plumbline-cert-rotation}
  patch: |
    {kind: any, metadata: {name: any}, $patch: delete}
- target: {kind: Secret, name: plumbline-webhook-cert}
  patch: |
    {kind: any, metadata: {name: any}, $patch: delete}
