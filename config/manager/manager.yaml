apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
  namespace: system
spec:
  # One replica leads; all of them serve the webhook.
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: plumbline
      app.kubernetes.io/instance: plumbline
    # Pods of shards have the same labels, so that they serve the webhook too.
    matchExpressions:
    - {key: drift.plumbline.dev/shard, operator: DoesNotExist}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: plumbline
        app.kubernetes.io/instance: plumbline
    spec:
      serviceAccountName: manager
      terminationGracePeriodSeconds: 45
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: plumbline
            app.kubernetes.io/instance: plumbline
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: plumbline:dev
        imagePullPolicy: IfNotPresent
        args:
        - manager
        - --log-level=info
        - --max-concurrent-checks=10
        - --default-max-auto-remediated-stacks=0
        - --webhook-cert-secret=plumbline-webhook-cert
        - --webhook-cert-rotation=true
        - --webhook-service=plumbline-webhook-service
        - --mutating-webhook-configuration=plumbline-mutating-webhook-configuration
        - --validating-webhook-configuration=plumbline-validating-webhook-configuration
        - --receivers-secret=plumbline-receivers
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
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
          # The API server calls the webhook until it hears that this pod has left the Service.
          preStop:
            sleep:
              seconds: 5
        resources:
          requests:
            cpu: 100m
            memory: 128Mi
          limits:
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: tmp
          mountPath: /tmp
      volumes:
      - name: tmp
        emptyDir:
          sizeLimit: 64Mi
