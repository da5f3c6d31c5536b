{{- define "fleetward-hub.inventoryObjects" -}}
- apiGroups: [inventory.fleetward.dev]
  resources: ["*"]
  verbs: [get, list]
{{- end }}
{{- /* The guard names the agent's namespace, and the ConfigMap there has the gateway's address and CA pin. */}}
{{- define "fleetward-hub.inventoryFinder" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies]
  resourceNames: [fleetward-hub-managed]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [fleetward-hub-info]
  verbs: [get]
{{- end -}}
# All that someone needs to read the whole inventory, with or without a bearer token of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-inventory-reader
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  {{- include "fleetward-hub.inventoryObjects" . | nindent 2 }}
  {{- include "fleetward-hub.inventoryFinder" . | nindent 2 }}
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [fleetward-inventory-reader]
    verbs: [create]
---
# For a RoleBinding, which limits a reader to one namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-inventory-objects
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  {{- include "fleetward-hub.inventoryObjects" . | nindent 2 }}
---
# Lets such a reader find the gateway, and read nothing from it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-inventory-finder
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  {{- include "fleetward-hub.inventoryFinder" . | nindent 2 }}
---
# Users of client certificates read as this account. It cannot renew its own tokens.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fleetward-inventory-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: fleetward-inventory-account
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: fleetward-inventory-objects
subjects:
  - kind: ServiceAccount
    name: fleetward-inventory-reader
    namespace: {{ .Release.Namespace | quote }}
