# Two steps, since a policy needs Plumbline's CRDs and its webhook first.
# flux-system is the GitRepository that flux bootstrap makes.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: plumbline
  namespace: flux-system
spec:
  interval: 1h
  retryInterval: 1m
  timeout: 5m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./infrastructure/plumbline
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: drift
  namespace: flux-system
spec:
  dependsOn:
  - name: plumbline
  interval: 10m
  retryInterval: 1m
  timeout: 3m
  sourceRef:
    kind: GitRepository
    name: flux-system
  path: ./drift
  prune: true
  # Waits for the policies to be Ready. Drift does not fail the sync.
  wait: true
