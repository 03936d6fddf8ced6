{{- $name := include "plumbline.name" . }}
{{- range include "plumbline.generated" (list . "workspace_exec.yaml") | replace ":plumbline-manager" (printf ":%s-manager" $name) | fromYamlArray }}
{{- if .spec.policyName }}
{{- $_ := set .spec "policyName" (printf "%s-%s" $name .spec.policyName) }}
{{- end }}
---
apiVersion: {{ .apiVersion }}
kind: {{ .kind }}
{{ include "plumbline.metadata" (list $ .metadata.name) }}
spec:
  {{- toYaml .spec | nindent 2 }}
{{- end }}
