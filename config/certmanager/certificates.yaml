apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: plumbline-self-signed
  namespace: plumbline-system
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  selfSigned: {}
---
# A lasting CA, so that renewing the certificate does not change what the API server must trust.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: plumbline-ca
  namespace: plumbline-system
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  isCA: true
  commonName: plumbline-ca
  duration: 87600h0m0s
  secretName: plumbline-ca
  issuerRef:
    kind: Issuer
    name: plumbline-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: plumbline-ca
  namespace: plumbline-system
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  ca:
    secretName: plumbline-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: plumbline-webhook-cert
  namespace: plumbline-system
  labels:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
spec:
  secretName: plumbline-webhook-cert
  dnsNames:
  - plumbline-webhook-service.plumbline-system.svc
  issuerRef:
    kind: Issuer
    name: plumbline-ca
