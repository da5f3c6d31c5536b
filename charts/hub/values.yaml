# Where members reach the hub, as HOST:PORT. All are named in the hub's certificate, and new tokens carry
# the first. When the list is empty, the hub takes the address of its Ingress, TLSRoute or Service.
addresses: []

service:
  # Members outside this cluster need LoadBalancer, NodePort, or a route of your own to the Service.
  type: ClusterIP
  port: 8443
  # 0 lets Kubernetes choose.
  nodePort: 0
  # Local lets the gateway see callers' addresses, which its limits on connections go by, but only
  # nodes that run a hub replica then answer. For LoadBalancer and NodePort.
  externalTrafficPolicy: ""
  annotations: {}

ingress:
  enabled: false
  # The DNS name that members dial, and the port on which the controller takes TLS.
  host: ""
  port: 443
  # Empty means the cluster's default IngressClass.
  className: ""
  # True: the controller passes TLS through to the hub. False: it ends TLS, which implies tls.systemTrust.
  passthrough: false
  # The certificate with which the controller ends TLS.
  tlsSecretName: ""
  annotations: {}

# A Gateway API route, which passes TLS through to the hub.
tlsRoute:
  enabled: false
  # The DNS name that members dial, and the port of the Gateway's listener.
  host: ""
  port: 443
  # Gateways with a TLS listener in Passthrough mode: [{name: edge, namespace: gateways, sectionName: tls}].
  parentRefs: []
  annotations: {}

tls:
  # A kubernetes.io/tls Secret to serve, in place of the certificate that the hub issues itself.
  secretName: ""
  # Tokens pin no CA, and members check the hub against the CAs that they trust. For a proxy that ends TLS.
  systemTrust: false
  # How long a certificate that the hub issues lasts, such as 720h. Empty means 90d.
  certificateLifetime: ""

# One replica leads, and the others relay members to it.
replicas: 2
# Made only when there are two or more replicas.
podDisruptionBudget:
  enabled: true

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

# Enough for about 200 members and 2,000 bindings; docs/reference/performance.md has larger sizes. There is no limit,
# since memory follows the size of the fleet and of what is placed.
resources:
  requests:
    cpu: 100m
    memory: 256Mi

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

tenants:
  # Which of Role, RoleBinding, ResourceQuota and LimitRange a Placement may carry.
  allowKinds: []

charts:
  # Where the hub may fetch Charts from, such as oci://registry.example.com/charts or https://*.example.com.
  # A redirect or token service on another host needs an https:// entry too. "*" allows every address.
  repositories: []

# Health rules for every placement, after its own, in the form of spec.health. At most 30.
healthRules: []

inventory:
  # What to ask of a member whose MemberCluster has no spec.inventory. An empty list asks for nothing.
  defaultRules:
    - group: ""
      resources: [pods, services, nodes, namespaces]
    - group: apps
      resources: [deployments, statefulsets, daemonsets, replicasets]
    - group: batch
      resources: [jobs, cronjobs]
  # The most that one member may store. Its size is that of its objects as JSON.
  quota:
    objects: 100000
    sizeMiB: 512
  # The size at which the database takes no more. It is in an emptyDir, on the node's disk.
  storageMiB: 8192

clusterProfiles:
  # Where members are published while the ClusterProfile CRD is installed. It must exist. Empty means the release's.
  namespace: ""

# Needs the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

metrics:
  # Gauges for each placement and member, which show their names to whoever can reach port 8080.
  # prometheusRule and grafanaDashboard imply it. Otherwise there are only counts by state.
  names: false
  # How many placements are named, and how many members. Past it, the troubled ones are kept.
  limit: 1000
  # If set, a NetworkPolicy opens port 8080 to these peers alone, and the gateway to all:
  # [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}].
  readers: []

# The alerts of files/alerts.yaml. Needs the Prometheus Operator's CRDs.
prometheusRule:
  enabled: false
  # For the ruleSelector of your Prometheus.
  labels: {}
  # Added to every alert, for routing.
  alertLabels: {}
  # The names of alerts to leave out.
  disabled: []
  # Where your team reads docs/how-to/runbook.md. Each alert links to a section of it. Empty gives that path.
  runbookUrl: ""

# files/dashboard.json, in a ConfigMap for Grafana's sidecar.
grafanaDashboard:
  enabled: false
  # Where the sidecar looks. Empty means the release's namespace.
  namespace: ""
  # Empty means grafana_dashboard: "1".
  labels: {}
  annotations: {}
