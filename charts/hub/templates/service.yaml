apiVersion: v1
kind: Service
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- with .Values.service.externalTrafficPolicy }}
  {{- if eq $.Values.service.type "ClusterIP" }}
  {{- fail "service.externalTrafficPolicy is set, but service.type is ClusterIP: set service.type to NodePort or LoadBalancer" }}
  {{- end }}
  externalTrafficPolicy: {{ . }}
  {{- end }}
  selector:
    {{- include "fleetward-hub.selector" . | nindent 4 }}
  ports:
    - name: link
      port: {{ .Values.service.port }}
      targetPort: link
      {{- with .Values.service.nodePort }}
      {{- if eq $.Values.service.type "ClusterIP" }}
      {{- fail "service.nodePort is set, but service.type is ClusterIP: set service.type to NodePort or LoadBalancer" }}
      {{- end }}
      nodePort: {{ . }}
      {{- end }}
