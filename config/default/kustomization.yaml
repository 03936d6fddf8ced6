# The whole installation. ../certmanager, ../network-policy, ../prometheus and
# ../grafana are components to add to it: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: plumbline-system
# The manager's arguments and some roles spell out names with this prefix.
namePrefix: plumbline-

labels:
- pairs:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline

resources:
- ../crd
- ../rbac
- ../manager
- ../webhook
- ../admission
- metrics_service.yaml

# Kustomize does not know that these two kinds have no namespace.
transformers:
- |
  apiVersion: builtin
  kind: PatchTransformer
  metadata:
    name: cluster-scoped
  target:
    kind: ValidatingAdmissionPolicy.*
  patch: '[{"op": "add", "path": "/metadata/namespace", "value": ""}, {"op": "remove", "path": "/metadata/namespace"}]'

# Kubebuilder wires CA injection for conversion webhooks in here.
# +kubebuilder:scaffold:crdkustomizecainjectionns
# +kubebuilder:scaffold:crdkustomizecainjectionname
