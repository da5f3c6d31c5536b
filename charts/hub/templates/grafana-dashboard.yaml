{{- if (.Values.grafanaDashboard).enabled }}
{{- $settings := .Values.grafanaDashboard }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: fleetward-hub-dashboard
  namespace: {{ $settings.namespace | default .Release.Namespace | quote }}
  labels:
    {{- merge (include "fleetward-hub.labels" . | fromYaml) ($settings.labels | default (dict "grafana_dashboard" "1")) | toYaml | nindent 4 }}
  {{- with $settings.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  fleetward.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
