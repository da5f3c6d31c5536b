{{- if .Values.ingress.enabled }}
{{- $host := include "fleetward-hub.host" (list . "ingress") }}
{{- if and .Values.ingress.passthrough .Values.ingress.tlsSecretName }}
{{- fail "ingress.tlsSecretName has no effect with ingress.passthrough: give the hub its certificate with tls.secretName" }}
{{- end }}
{{- /* The hub speaks only TLS. Each controller has its own annotations to say so, and ignores the others'. */}}
{{- $annotations := dict "nginx.ingress.kubernetes.io/backend-protocol" "HTTPS" }}
{{- if .Values.ingress.passthrough }}
{{- range list "nginx.ingress.kubernetes.io" "haproxy.org" "haproxy-ingress.github.io" }}
{{- $_ := set $annotations (printf "%s/ssl-passthrough" .) "true" }}
{{- end }}
{{- $_ := set $annotations "route.openshift.io/termination" "passthrough" }}
{{- else }}
{{- $_ := set $annotations "haproxy.org/server-ssl" "true" }}
{{- $_ := set $annotations "haproxy-ingress.github.io/backend-protocol" "h1-ssl" }}
{{- $_ := set $annotations "route.openshift.io/termination" "reencrypt" }}
{{- /* A followed log may be silent for as long as a stream lasts, and by default each of them ends it within a minute. */}}
{{- $_ := set $annotations "nginx.ingress.kubernetes.io/proxy-read-timeout" "3600" }}
{{- range list "haproxy.org/timeout-server" "haproxy-ingress.github.io/timeout-server" "haproxy.router.openshift.io/timeout" }}
{{- $_ := set $annotations . "3600s" }}
{{- end }}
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
  {{- /* Passthrough needs no entry, and OpenShift makes no route for one without a Secret. */}}
  {{- if not .Values.ingress.passthrough }}
  tls:
    - hosts: [{{ $host | quote }}]
      {{- with .Values.ingress.tlsSecretName }}
      secretName: {{ . | quote }}
      {{- end }}
  {{- end }}
  rules:
    - host: {{ $host | quote }}
      http:
        paths:
          {{- if .Values.ingress.passthrough }}
          {{- /* OpenShift refuses any path on a passthrough route. The others take none to mean /. */}}
          - pathType: ImplementationSpecific
          {{- else }}
          - path: /
            pathType: Prefix
          {{- end }}
            backend:
              service:
                name: fleetward-hub
                port:
                  name: link
{{- end }}
