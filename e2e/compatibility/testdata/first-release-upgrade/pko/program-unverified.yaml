apiVersion: pulumi.com/v1
kind: Program
metadata:
  creationTimestamp: "2026-12-26T21:34:50Z"
  generation: 1
  name: unverified
  namespace: e2e-2h8lh
  resourceVersion: "306"
  uid: 974f0bc4-2b52-4f6e-ad7a-ac3fe55f61fe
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
