apiVersion: v1
kind: Service
{{ include "plumbline.metadata" (list . "metrics" .Release.Namespace) }}
    app.kubernetes.io/component: metrics
spec:
  selector:
    {{- include "plumbline.selector" . | nindent 4 }}
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "plumbline.metadata" (list . "metrics" .Release.Namespace) }}
    {{- with .Values.metrics.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "plumbline.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
    # The namespace label is the Stack's, not the manager's.
    honorLabels: true
{{- end }}
{{- if .Values.metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "plumbline.metadata" (list . "alerts" .Release.Namespace) }}
    {{- with .Values.metrics.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- (include "plumbline.generated" (list . "alerts.yaml") | fromYamlArray | first).spec | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "plumbline.metadata" (list . "dashboard" .Release.Namespace) }}
    {{- with .Values.metrics.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
data:
  {{- (.Files.Glob "generated/plumbline.json").AsConfig | nindent 2 }}
{{- end }}
