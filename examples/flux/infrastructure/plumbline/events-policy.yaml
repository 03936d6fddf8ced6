# Flux's own NetworkPolicies keep other namespaces from notification-controller's port for events.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: allow-plumbline-events
  namespace: flux-system
spec:
  podSelector:
    matchLabels: {app: notification-controller}
  policyTypes: [Ingress]
  ingress:
  - from:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: plumbline-system}
    ports:
    - {port: 9090, protocol: TCP}
