{{- with (.Values.metrics).readers }}
{{- /* The kubelet's probes come from the pod's own node, which no NetworkPolicy shuts out. */}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: fleetward-hub
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "fleetward-hub.selector" $ | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8443 }]
    - ports: [{ port: 8080 }]
      from:
        {{- toYaml . | nindent 8 }}
{{- end }}
