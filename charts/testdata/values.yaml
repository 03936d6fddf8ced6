image:
  repository: team/plumbline
  digest: sha256:0000000000000000000000000000000000000000000000000000000000000000
imagePullSecrets: [{name: pull}]
defaultMaxAutoRemediatedStacks: 1000000
notifications:
  clusterName: "eu: west #1"
  eventsAddr: http://flux.test/
certManager:
  enabled: true
  issuerRef: {kind: ClusterIssuer, name: company}
networkPolicy:
  enabled: true
  webhookFrom: [{ipBlock: {cidr: 10.0.0.0/24}}]
  metricsFrom: []
  egress: [{ports: [{port: 443}]}]
priorityClassName: high
tolerations: [{operator: Exists}]
affinity:
  nodeAffinity: {}
podAnnotations: {owner: platform}
podLabels: {team: platform, app.kubernetes.io/name: other}
extraArgs: [--log-encoding=console]
extraEnv: [{name: SSL_CERT_DIR, value: /ca}]
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /ca}]
