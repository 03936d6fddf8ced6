apiVersion: pulumi.com/v1
kind: Program
metadata:
  creationTimestamp: "2026-12-26T21:34:50Z"
  generation: 1
  name: waiting
  namespace: e2e-2h8lh
  resourceVersion: "303"
  uid: 6a83c2c3-0ed4-4187-aec8-bb374f42e67f
program:
  outputs:
    dbId: ${db.id}
  resources:
    app:
      properties:
        ref: ${db.id}
        size: small
      type: folder:index:Thing
    cache:
      properties:
        description: a cache
        size: small
      type: folder:index:Thing
    db:
      properties:
        securityGroupIds:
        - sg-prod
        size: small
        zone: east
      type: folder:index:Thing
