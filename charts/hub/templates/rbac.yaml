apiVersion: v1
kind: ServiceAccount
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-hub
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  # A placement may select objects of any kind. The wildcard covers subresources too, so `get` here would
  # allow pods/exec, pods/log and nodes/proxy. See also no-connect.yaml.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list, watch]
  - apiGroups: [fleetward.dev]
    resources: ["*"]
    verbs: [get]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  # The agent applies its own CRDs and guards, and can delete neither. Server-side apply names the object
  # even when it creates it, which is why create can be limited by name.
  {{- if .Values.installCRDs }}
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames:
      - memberclusters.fleetward.dev
      - placements.fleetward.dev
      - clusterplacements.fleetward.dev
      - overrides.fleetward.dev
      - clusteroverrides.fleetward.dev
      - charts.fleetward.dev
      - resourcebindings.fleetward.dev
    verbs: [create, patch]
  {{- end }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames:
      - fleetward-hub-managed
      - fleetward-hub-templates
      - fleetward-hub-readers
      - fleetward-hub-suspensions
      - fleetward-hub-envelopes
      - fleetward-hub-placements
      - fleetward-hub-overrides
      - fleetward-hub-charts
      - fleetward-hub-values
      - fleetward-hub-approvals
    verbs: [create, patch]
  - apiGroups: [fleetward.dev]
    resources: [memberclusters, resourcebindings]
    verbs: [create, patch, delete]
  - apiGroups: [fleetward.dev]
    resources:
      - placements
      - placements/status
      - clusterplacements
      - clusterplacements/status
      - overrides/status
      - clusteroverrides/status
      - charts/status
      - memberclusters/status
      - resourcebindings/status
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # The hub's RBAC decides who reads the inventory.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fleetward-hub
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetward-hub
subjects:
  - kind: ServiceAccount
    name: fleetward-hub
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fleetward-hub
subjects:
  - kind: ServiceAccount
    name: fleetward-hub
    namespace: {{ .Release.Namespace | quote }}
