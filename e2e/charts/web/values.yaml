version: first
host: web.example.com
replicas: 2
resources:
  requests: { cpu: 100m, memory: 128Mi }
