# Where members reach the hub, as HOST:PORT. All are named in the hub's certificate, and new tokens carry
# the first. When the list is empty, the hub takes the address of its Service.
addresses: []

service:
  # Members outside this cluster need LoadBalancer, NodePort, or a route of your own to the Service.
  type: ClusterIP
  port: 8443
  annotations: {}

image:
  repository: fleetward
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

logLevel: info

# Set to false if you apply the output of `fleetward crds hub` yourself.
installCRDs: true

guard:
  # Who, besides the agent, may change guarded objects. A trailing * matches any ending.
  exempt:
    users:
      - system:kube-controller-manager
      - system:kube-scheduler
      - system:apiserver
      - "eks:*"
    groups:
      - system:masters
      - system:nodes
      - system:serviceaccounts:kube-system
      - system:serviceaccounts:openshift-infra

# Environment variables for the agent, in the form that a container takes them.
env: []

resources:
  requests:
    cpu: 50m
    memory: 128Mi
