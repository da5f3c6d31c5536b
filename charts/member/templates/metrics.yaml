{{- if .Values.serviceMonitor.enabled }}
{{- /* A Service of its own, so that metrics are never published on a load balancer. */}}
apiVersion: v1
kind: Service
metadata:
  name: fleetward-member-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-member.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector:
    {{- include "fleetward-member.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 8080
      targetPort: health
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: fleetward-member
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "fleetward-member.labels" . | fromYaml) .Values.serviceMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "fleetward-member.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval | quote }}
{{- end }}
