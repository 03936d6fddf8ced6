apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
# The manager's.
- service_account.yaml
- role.yaml
- role_binding.yaml
- own_namespace_role.yaml
- certificate_roles.yaml
# For people: bind them where they are wanted.
- user_roles.yaml
