apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: plumbline-manager
  namespace: plumbline-system
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: plumbline
      app.kubernetes.io/instance: plumbline
  policyTypes:
  - Ingress
  ingress:
  # From anywhere, since the API server's address differs by cluster.
  - ports:
    - port: 9443
      protocol: TCP
  - ports:
    - port: 8080
      protocol: TCP
    from:
    - namespaceSelector:
        matchLabels:
          metrics: enabled
