{{- define "fleetward-hub.ingressHost" -}}
{{ required "ingress.host is required when ingress.enabled is true: set it to the DNS name that members dial" .Values.ingress.host }}
{{- end }}

{{- if .Values.ingress.enabled }}
{{- $host := include "fleetward-hub.ingressHost" . }}
{{- if and .Values.ingress.passthrough .Values.ingress.tlsSecretName }}
{{- fail "ingress.tlsSecretName has no effect with ingress.passthrough: give the hub its certificate with tls.secretName" }}
{{- end }}
{{- /* The hub speaks only TLS. Controllers other than ingress-nginx are told so by annotations of their own. */}}
{{- $annotations := dict "nginx.ingress.kubernetes.io/backend-protocol" "HTTPS" }}
{{- if .Values.ingress.passthrough }}
{{- $_ := set $annotations "nginx.ingress.kubernetes.io/ssl-passthrough" "true" }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
  annotations:
    {{- mergeOverwrite $annotations .Values.ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - hosts: [{{ $host | quote }}]
      {{- with .Values.ingress.tlsSecretName }}
      secretName: {{ . | quote }}
      {{- end }}
  rules:
    - host: {{ $host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: fleetward-hub
                port:
                  name: link
{{- end }}
