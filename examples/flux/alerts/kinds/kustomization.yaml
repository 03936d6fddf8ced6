# Lets an Alert name Plumbline's kinds. List this folder under components in
# the kustomization that installs Flux, such as clusters/production/flux-system.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target:
    kind: CustomResourceDefinition
    name: alerts.notification.toolkit.fluxcd.io
  patch: |
    # If this test fails, your Flux still has older versions: use the index of v1beta3 for each 0.
    - op: test
      path: /spec/versions/0/name
      value: v1beta3
    - op: add
      path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/eventSources/items/properties/kind/enum/-
      value: DriftPolicy
    - op: add
      path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/eventSources/items/properties/kind/enum/-
      value: DriftCheck
