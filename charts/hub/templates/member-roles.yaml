{{- define "fleetward-hub.memberViewer" -}}
- apiGroups: [members.fleetward.dev]
  resources: ["*"]
  verbs: [get, list, watch]
# `fleetward logs` reads these to learn where a placement runs.
- apiGroups: [fleetward.dev]
  resources: [placements, clusterplacements, resourcebindings]
  verbs: [get, list]
{{ include "fleetward-hub.inventoryFinder" . }}
{{- end -}}
# Objects, events and logs on every member. Beside a RoleBinding of it, bind fleetward-inventory-finder for the whole cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-member-viewer
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  {{- include "fleetward-hub.memberViewer" . | nindent 2 }}
---
# The same, with exec and port-forward on the members that allow them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-member-debugger
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  {{- include "fleetward-hub.memberViewer" . | nindent 2 }}
  - apiGroups: [members.fleetward.dev]
    resources: [pods/exec, pods/portforward]
    verbs: [create]
