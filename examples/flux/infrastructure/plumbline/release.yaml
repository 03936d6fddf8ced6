apiVersion: v1
kind: Namespace
metadata:
  name: plumbline-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: plumbline
  namespace: plumbline-system
spec:
  interval: 1h
  chart:
    spec:
      # A copy of Plumbline's charts/plumbline in this repository.
      chart: ./charts/plumbline
      reconcileStrategy: Revision
      sourceRef:
        kind: GitRepository
        name: flux-system
        namespace: flux-system
  values:
    # The image that you pushed with make image-push.
    image:
      repository: registry.example.com/plumbline
      tag: dev
    notifications:
      eventsAddr: http://notification-controller.flux-system.svc/
