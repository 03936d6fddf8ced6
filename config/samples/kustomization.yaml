apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- drift_v1alpha1_driftpolicy.yaml
- drift_v1alpha1_driftcheck.yaml
# +kubebuilder:scaffold:manifestskustomizesamples
