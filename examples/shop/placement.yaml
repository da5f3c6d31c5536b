apiVersion: fleetward.dev/v1
kind: Placement
metadata:
  name: shop
  namespace: shop
spec:
  resources:
    - labelSelector:
        matchLabels:
          app: shop
  clusters:
    names: ["*"]
