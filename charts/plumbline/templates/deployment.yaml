{{- $name := include "plumbline.name" . }}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- with .Values.image.digest }}
{{- $image = printf "%s@%s" $.Values.image.repository . }}
{{- end }}
{{- $shardLabel := "drift.plumbline.dev/shard" }}
{{- /* The main manager is the shard with no name. */}}
{{- range $shard := prepend (.Values.shards | default list) "" }}
{{- with $ }}
{{- $labels := include "plumbline.selector" . | fromYaml }}
{{- if $shard }}
{{- $_ := set $labels $shardLabel $shard }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "plumbline.metadata" (list . (ternary "manager" (printf "shard-%s" $shard) (empty $shard)) .Release.Namespace) }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- toYaml $labels | nindent 6 }}
    {{- if not $shard }}
    matchExpressions:
    - {key: {{ $shardLabel }}, operator: DoesNotExist}
    {{- end }}
  template:
    metadata:
      labels:
        {{- merge (deepCopy $labels) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}-manager
      terminationGracePeriodSeconds: 45
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            {{- toYaml $labels | nindent 12 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: {{ quote $image }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - manager
        - --log-level={{ .Values.logLevel }}
        - --max-concurrent-checks={{ int .Values.maxConcurrentChecks }}
        - --default-max-auto-remediated-stacks={{ int .Values.defaultMaxAutoRemediatedStacks }}
        - --webhook-cert-secret={{ $name }}-webhook-cert
        - --webhook-cert-rotation={{ not .Values.certManager.enabled }}
        - --webhook-service={{ $name }}-webhook-service
        - --mutating-webhook-configuration={{ $name }}-mutating-webhook-configuration
        - --validating-webhook-configuration={{ $name }}-validating-webhook-configuration
        - --receivers-secret={{ .Values.notifications.receiversSecret }}
        {{- with .Values.notifications.eventsAddr }}
        - {{ printf "--events-addr=%s" . | quote }}
        {{- end }}
        {{- with .Values.notifications.clusterName }}
        - {{ printf "--cluster-name=%s" . | quote }}
        {{- end }}
        {{- with .Values.namespaces }}
        - --watch-namespaces={{ join "," . }}
        {{- end }}
        {{- if $shard }}
        - --namespace-selector={{ $shardLabel }}={{ $shard }}
        - --leader-election-id={{ $name }}-shard-{{ $shard }}
        {{- else if .Values.shards }}
        - --namespace-selector={{ $shardLabel }} notin ({{ join "," .Values.shards }})
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        {{- with .Values.extraEnv }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - name: webhook
          containerPort: 9443
        - name: metrics
          containerPort: 8080
        - name: health
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          periodSeconds: 20
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 5
          timeoutSeconds: 5
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        {{- with .Values.resources }}
        resources:
          {{- toYaml . | nindent 10 }}
        {{- end }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: tmp
          mountPath: /tmp
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
      - name: tmp
        emptyDir:
          sizeLimit: 64Mi
      {{- with .Values.extraVolumes }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
{{- end }}
{{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "plumbline.metadata" (list . "manager" .Release.Namespace) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "plumbline.selector" . | nindent 6 }}
{{- end }}
