apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: updates.auto.pulumi.com
spec:
  group: auto.pulumi.com
  scope: Namespaced
  names: {kind: Update, plural: updates}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                workspaceName: {type: string}
                stackName: {type: string}
                type: {type: string, enum: [up, preview, refresh, destroy]}
                message: {type: string}
                parallel: {type: integer}
                target: {type: array, items: {type: string}}
                targetDependents: {type: boolean}
                replace: {type: array, items: {type: string}}
                refresh: {type: boolean}
                runProgram: {type: boolean}
                continueOnError: {type: boolean}
                expectNoChanges: {type: boolean}
                ttlAfterCompleted: {type: string}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
