apiVersion: pulumi.com/v1
kind: Program
metadata:
  creationTimestamp: "2026-12-26T21:34:50Z"
  generation: 1
  name: drifted
  namespace: e2e-2h8lh
  resourceVersion: "301"
  uid: 389bbce9-8d81-4f6e-b933-9b7ec9721634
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
