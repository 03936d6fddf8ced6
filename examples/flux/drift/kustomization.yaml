apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: infra # where your Stacks are
resources:
- namespace.yaml
- production.yaml
