# A status is only as good as the agent that keeps it, so every user may learn whether one runs.
# This role reads nothing but itself: its annotation tells a tenant where the Lease is.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-lease-reader
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
  annotations:
    fleetward.dev/namespace: {{ .Release.Namespace | quote }}
rules:
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [fleetward-lease-reader]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fleetward-lease-reader
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetward-lease-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fleetward-lease-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [fleetward-hub]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fleetward-lease-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fleetward-lease-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
