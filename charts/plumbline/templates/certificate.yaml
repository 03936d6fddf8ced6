{{- $name := include "plumbline.name" . }}
{{- if not .Values.certManager.enabled }}
# The manager fills this in. It has no data here, so every render is the same.
apiVersion: v1
kind: Secret
{{ include "plumbline.metadata" (list . "webhook-cert" .Release.Namespace) }}
{{- else }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "plumbline.metadata" (list . "webhook-cert" .Release.Namespace) }}
spec:
  secretName: {{ $name }}-webhook-cert
  dnsNames:
  - {{ $name }}-webhook-service.{{ .Release.Namespace }}.svc
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" (printf "%s-ca" $name)) | toYaml | nindent 4 }}
{{- if not .Values.certManager.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "plumbline.metadata" (list . "self-signed" .Release.Namespace) }}
spec:
  selfSigned: {}
---
# A lasting CA, so that renewing the certificate does not change what the API server must trust.
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "plumbline.metadata" (list . "ca" .Release.Namespace) }}
spec:
  isCA: true
  commonName: plumbline-ca
  duration: 87600h0m0s
  secretName: {{ $name }}-ca
  issuerRef:
    kind: Issuer
    name: {{ $name }}-self-signed
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "plumbline.metadata" (list . "ca" .Release.Namespace) }}
spec:
  ca:
    secretName: {{ $name }}-ca
{{- end }}
{{- end }}
