replicas: 1
greeting: hello from {{ .Release.Name }}
limits:
  cpu: 100m
host: shop.example.com
migrate: ""
db:
  enabled: true
