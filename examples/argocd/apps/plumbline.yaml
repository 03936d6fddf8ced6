apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: plumbline
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://example.com/your/repository.git
    targetRevision: main
    # A copy of Plumbline's charts/plumbline in that repository.
    path: charts/plumbline
    helm:
      valuesObject:
        # The image that you pushed with make image-push.
        image:
          repository: registry.example.com/plumbline
          tag: dev
  destination:
    server: https://kubernetes.default.svc
    namespace: plumbline-system
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
    - CreateNamespace=true
    managedNamespaceMetadata:
      labels:
        pod-security.kubernetes.io/enforce: restricted
