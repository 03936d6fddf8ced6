apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      containers:
        - name: web
          image: {{ .Values.image }}
          env: [{name: DATABASE, value: "postgres://shop:{{ .Values.password }}@db"}, {name: EMPTY, value: ""}]
          resources: {requests: {cpu: 0.5, memory: 1024Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: "{{ .Values.password }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: strict}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {helm.sh/hook: post-install}}
data: {ran: once}
{{- range until (int .Values.extra) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "extra-{{ . }}"}
data: {mode: strict}
{{- end }}
