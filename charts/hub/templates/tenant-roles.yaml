# For a RoleBinding in a team's namespace, beside Kubernetes' own edit or admin role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-tenant
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [fleetward.dev]
    resources: [placements, overrides, charts]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [fleetward.dev]
    resources: [resourcebindings]
    verbs: [get, list, watch]
  # A Placement may send any kind. With get, the wildcard would also open the inventory of members.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
---
# For a RoleBinding. It follows a team's placements, and reads no Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-tenant-viewer
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [fleetward.dev]
    resources: [placements, overrides, charts, resourcebindings]
    verbs: [get, list, watch]
---
# For a RoleBinding, or a ClusterRoleBinding to cover ClusterPlacements too. It approves, and reads no Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-approver
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  # An approval is an annotation. The guard fleetward-hub-approvals lets a user with approve, and without update,
  # patch nothing else.
  - apiGroups: [fleetward.dev]
    resources: [placements, clusterplacements]
    verbs: [get, list, watch, patch, approve]
  - apiGroups: [fleetward.dev]
    resources: [resourcebindings]
    verbs: [get, list, watch]
