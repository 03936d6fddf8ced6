# Whoever can edit this file can raise the limit. If this Namespace is already
# declared elsewhere, move the limit there.
apiVersion: v1
kind: Namespace
metadata:
  name: infra
  annotations:
    drift.plumbline.dev/max-auto-remediated-stacks: "5"
    # Pruning the Namespace would delete its Stacks, and may destroy what they made.
    kustomize.toolkit.fluxcd.io/prune: disabled
