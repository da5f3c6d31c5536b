{{- $ca := genCA "shop-ca" 3650 }}
{{- $pair := genSignedCert .Values.host nil (list .Values.host) 365 $ca }}
{{- $session := "" }}
{{- /* A later version generates another value first. */}}
{{- range $key := ternary (list "cookie" "session") (list "session") (semverCompare ">=2" .Chart.Version) }}
{{- $session = randAlphaNum 24 }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $.Release.Name }}-{{ $key }}
stringData:
  key: {{ $session }}
  url: redis://:{{ $session }}@{{ $.Values.host }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-tls
data:
  ca.crt: {{ $ca.Cert | b64enc }}
  tls.crt: {{ $pair.Cert | b64enc }}
  tls.key: {{ $pair.Key | b64enc }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels:
    app.kubernetes.io/managed-by: {{ .Release.Service }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { app: {{ .Release.Name }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name }}, app.kubernetes.io/managed-by: {{ .Release.Service }} }
      annotations:
        checksum: {{ print $session .Values.host | sha256sum }}
    spec:
      containers:
        - name: main
          image: shop:{{ .Chart.Version }}
          {{- with .Values.limits }}
          resources:
            limits: {{ toJson . }}
          {{- end }}
