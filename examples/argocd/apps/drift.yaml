apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: drift
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://example.com/your/repository.git
    targetRevision: main
    path: drift
  destination:
    server: https://kubernetes.default.svc
    namespace: infra
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    # The first sync may come before Plumbline's CRDs and webhook are there.
    retry:
      limit: 10
