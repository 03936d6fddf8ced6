apiVersion: drift.plumbline.dev/v1alpha1
kind: DriftCheck
metadata:
  name: network-now
spec:
  stackRef:
    name: network
