# The manager fills this in. It has no data here, so applying it again changes nothing.
apiVersion: v1
kind: Secret
metadata:
  name: webhook-cert
  namespace: system
