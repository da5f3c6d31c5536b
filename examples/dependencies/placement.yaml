apiVersion: fleetward.dev/v1
kind: Placement
metadata: { name: billing, namespace: billing }
spec:
  # The ServiceAccount and the ConfigMap follow, because the pod template names them.
  resources:
    - { kind: Deployment, name: api }
  clusters:
    names: ["*"]
