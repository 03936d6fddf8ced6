{{- /* These are templates, not files in crds/, because Helm never upgrades those. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "generated/drift.plumbline.dev_*.yaml" }}
{{- $crd := include "plumbline.generated" (list $ (base $path)) | fromYamlArray | first }}
{{- $_ := set $crd.metadata "labels" (include "plumbline.labels" $ | fromYaml) }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- $_ := set $crd.metadata.annotations "kustomize.toolkit.fluxcd.io/prune" "disabled" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
