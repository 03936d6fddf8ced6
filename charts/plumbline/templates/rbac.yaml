{{- $name := include "plumbline.name" . -}}
apiVersion: v1
kind: ServiceAccount
{{ include "plumbline.metadata" (list . "manager" .Release.Namespace) }}

{{- $rules := (include "plumbline.generated" (list . "role.yaml") | fromYamlArray | first).rules }}
{{- if .Values.namespaces }}
{{- /* Only what has no namespace stays cluster-wide. */}}
{{- $clusterWide := list }}
{{- $namespaced := list }}
{{- range $rule := $rules }}
{{- $rest := without $rule.resources "namespaces" "clusterdriftpolicies" "clusterdriftpolicies/status" "subjectaccessreviews" "selfsubjectreviews" }}
{{- if $rest }}
{{- $namespaced = append $namespaced (set (deepCopy $rule) "resources" $rest) }}
{{- end }}
{{- range $rule.resources }}
{{- if not (has . $rest) }}
{{- $clusterWide = append $clusterWide (set (deepCopy $rule) "resources" (list .)) }}
{{- end }}
{{- end }}
{{- end }}
{{ include "plumbline.grant" (list . "manager-role" "" $clusterWide) }}
{{- range .Values.namespaces }}
{{ include "plumbline.grant" (list $ "manager-role" . $namespaced) }}
{{- end }}
{{- else }}
{{ include "plumbline.grant" (list . "manager-role" "" $rules) }}
{{- end }}

{{- if (.Values.shortLivedWorkspaces).enabled }}
{{- $role := include "plumbline.generated" (list . "short_lived_role.yaml") | fromYamlArray | first }}
{{- range .Values.shortLivedWorkspaces.namespaces | default .Values.namespaces | default (list "") }}
{{ include "plumbline.grant" (list $ "short-lived-workspaces" . $role.rules) }}
{{- end }}
{{- end }}

{{- if (.Values.ttl).enabled }}
{{- $role := include "plumbline.generated" (list . "ttl_role.yaml") | fromYamlArray | first }}
{{- range .Values.namespaces | default (list "") }}
{{ include "plumbline.grant" (list $ "ttl" . $role.rules) }}
{{- end }}
{{- end }}

{{- $own := include "plumbline.generated" (list . "own_namespace_role.yaml") | fromYamlArray | first }}
{{ include "plumbline.grant" (list . "own-namespace" .Release.Namespace $own.rules) }}

{{- if not .Values.certManager.enabled }}
{{- range include "plumbline.generated" (list . "certificate_roles.yaml") | replace "plumbline-" (printf "%s-" $name) | fromYamlArray }}
{{- if .rules }}
{{ include "plumbline.grant" (list $ .metadata.name (ternary $.Release.Namespace "" (eq .kind "Role")) .rules) }}
{{- end }}
{{- end }}
{{- end }}

{{- range include "plumbline.generated" (list . "user_roles.yaml") | fromYamlArray }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "plumbline.metadata" (list $ .metadata.name) }}
rules:
{{ toYaml .rules }}
{{- end }}
