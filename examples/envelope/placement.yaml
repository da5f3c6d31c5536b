apiVersion: fleetward.dev/v1
kind: Placement
metadata: { name: reports, namespace: reports }
spec:
  resources:
    - { kind: ConfigMap, name: jobs }
  clusters:
    names: ["*"]
