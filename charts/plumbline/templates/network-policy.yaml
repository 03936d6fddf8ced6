{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "plumbline.metadata" (list . "manager" .Release.Namespace) }}
spec:
  podSelector:
    matchLabels:
      {{- include "plumbline.selector" . | nindent 6 }}
  policyTypes:
  - Ingress
  {{- with .Values.networkPolicy.egress }}
  - Egress
  egress:
  {{- toYaml . | nindent 2 }}
  {{- end }}
  ingress:
  - ports:
    - port: 9443
      protocol: TCP
    {{- with .Values.networkPolicy.webhookFrom }}
    from:
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .Values.networkPolicy.metricsFrom }}
  - ports:
    - port: 8080
      protocol: TCP
    from:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
