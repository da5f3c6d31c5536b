{{- /* A role may name a kind that does not exist, so the CRD can come at any time. */}}
{{- $namespace := (.Values.clusterProfiles).namespace | default .Release.Namespace }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: fleetward-hub-profiles
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
rules:
  - apiGroups: [multicluster.x-k8s.io]
    resources: [clusterprofiles]
    verbs: [create, patch, delete]
  - apiGroups: [multicluster.x-k8s.io]
    resources: [clusterprofiles/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: fleetward-hub-profiles
  namespace: {{ $namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: fleetward-hub-profiles
subjects:
  - kind: ServiceAccount
    name: fleetward-hub
    namespace: {{ .Release.Namespace | quote }}
