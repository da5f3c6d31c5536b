apiVersion: fleetward.dev/v1
kind: ClusterPlacement
metadata: { name: team-a }
spec:
  resources:
    - { kind: Namespace, name: team-a }
    - { kind: ResourceQuota, namespace: team-a }
    - { kind: PriorityClass, name: team-a }
  clusters:
    names: ["*"]
