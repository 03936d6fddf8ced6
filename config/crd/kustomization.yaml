apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

# Deleting a CRD deletes every policy and check, so GitOps tools must not.
commonAnnotations:
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
  kustomize.toolkit.fluxcd.io/prune: disabled

resources:
- bases/drift.plumbline.dev_driftpolicies.yaml
- bases/drift.plumbline.dev_driftchecks.yaml
- bases/drift.plumbline.dev_stackdrifts.yaml
- bases/drift.plumbline.dev_driftexceptions.yaml
- bases/drift.plumbline.dev_clusterdriftpolicies.yaml
- bases/drift.plumbline.dev_driftledgers.yaml
# +kubebuilder:scaffold:crdkustomizeresource

patches:
# +kubebuilder:scaffold:crdkustomizewebhookpatch
