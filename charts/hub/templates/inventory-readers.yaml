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
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [fleetward-inventory-reader]
  verbs: [create]
{{- end -}}
# All that someone needs to read the whole inventory.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-inventory-reader
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  {{- include "fleetward-hub.inventoryObjects" . | nindent 2 }}
  {{- include "fleetward-hub.inventoryFinder" . | nindent 2 }}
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
# Lets such a reader find the gateway and prove who they are, and read nothing from it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fleetward-inventory-finder
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  {{- include "fleetward-hub.inventoryFinder" . | nindent 2 }}
---
# It has no rights. Its tokens name the reader who asked for them, as the guard fleetward-hub-readers ensures.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fleetward-inventory-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
automountServiceAccountToken: false
