apiVersion: v1
kind: Service
metadata:
  name: metrics
  namespace: system
  labels:
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
  ports:
  - name: metrics
    port: 8080
    targetPort: metrics
