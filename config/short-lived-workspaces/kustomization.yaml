apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- short_lived_role.yaml
- short_lived_admission.yaml
