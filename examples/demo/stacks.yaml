# Three Stacks of one Program, each with a NetworkPolicy named after it.
# They name no backend, passphrase or ServiceAccount, because the sandbox has defaults.
apiVersion: pulumi.com/v1
kind: Program
metadata:
  name: firewall
program:
  resources:
    ingress:
      type: kubernetes:networking.k8s.io/v1:NetworkPolicy
      properties:
        metadata:
          name: ${pulumi.stack}
        spec:
          podSelector: {}
          ingress:
            - from:
                - ipBlock: {cidr: 10.0.0.0/8}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: network
  labels: {env: production}
spec:
  stack: network
  programRef: {name: firewall}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: web
  labels: {env: production}
spec:
  stack: web
  programRef: {name: firewall}
---
apiVersion: pulumi.com/v1
kind: Stack
metadata:
  name: staging
  labels: {env: staging}
spec:
  stack: staging
  programRef: {name: firewall}
