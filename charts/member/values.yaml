# This cluster's name in the fleet.
name: ""

# The output of `fleetward token create --name NAME`. Give either this or existingSecret.
token: ""
# A Secret in the release's namespace that holds the token, and the key that it is under.
existingSecret: ""
existingSecretKey: token

# `helm uninstall` first takes this cluster out of the fleet. Its workloads keep running either way.
leaveOnUninstall: true

# For a hub that has moved, or changed its CA, since this member joined.
hub:
  # HOST:PORT.
  address: ""
  # PEM certificates.
  caBundle: ""

# The proxy through which to reach the hub. If its URL holds a password, set HTTPS_PROXY from a Secret in env.
proxy:
  httpsProxy: ""
  noProxy: ""
# PEM certificates to trust besides the public CAs, such as that of a proxy which ends TLS.
extraCAs: ""

image:
  repository: fleetward
  # Empty means the chart's appVersion.
  tag: ""
  # A digest, as sha256:..., outranks the tag.
  digest: ""
  pullPolicy: IfNotPresent
# As a pod takes them: [{name: my-registry}].
imagePullSecrets: []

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

# What the hub may see of this cluster, in its inventory or with kubectl, whatever it asks for.
inventory:
  enabled: true
  # As pods, deployments.apps or *.apps. A name with no group means the core group.
  allow: ["*"]
  # Outranks allow. A name with no group means every group.
  deny: []
  # Whether objects keep the literal values of their environment variables, which often hold passwords.
  envValues: false

# What the hub's users may do here, where the hub's RBAC allows it too. No value serves a Secret or allows a write.
access:
  logs: true
  events: true
  # A command in a pod can read the Secrets that the pod has. Neither of these two works in the agent's own namespace.
  exec: false
  portForward: false

# Environment variables for the agent, in the form that a container takes them.
env: []

# Enough for about 1,000 objects. There is no limit, since memory follows the size of what is placed.
resources:
  requests:
    cpu: 50m
    memory: 128Mi

# The probes' timing. The chart sets their paths.
livenessProbe:
  timeoutSeconds: 5
  periodSeconds: 10
  failureThreshold: 6
readinessProbe:
  timeoutSeconds: 5
  periodSeconds: 5

# The image runs as user 65532. No user is named here, so that OpenShift can assign one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# Needs the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
