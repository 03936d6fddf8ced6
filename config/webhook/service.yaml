apiVersion: v1
kind: Service
metadata:
  name: webhook-service
  namespace: system
spec:
  selector:
    app.kubernetes.io/name: plumbline
    app.kubernetes.io/instance: plumbline
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
