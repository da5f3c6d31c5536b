# This cluster's name in the fleet.
name: ""

# The output of `fleetward token create`. Give either this or existingSecret.
token: ""
# A Secret in the release's namespace that holds the token, and the key that it is under.
existingSecret: ""
existingSecretKey: token

image:
  repository: fleetward
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

logLevel: info

# Set to false if you apply the output of `fleetward crds member` yourself.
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
