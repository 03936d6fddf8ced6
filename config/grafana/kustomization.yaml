# A ConfigMap for Grafana's dashboard sidecar. plumbline.json can also be imported by hand.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

configMapGenerator:
- name: plumbline-dashboard
  namespace: plumbline-system
  files:
  - plumbline.json
  options:
    disableNameSuffixHash: true
    labels:
      app.kubernetes.io/name: plumbline
      app.kubernetes.io/instance: plumbline
      grafana_dashboard: "1"
