apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "web.labels" . | nindent 4 }}
data:
  password: {{ randAlphaNum 24 | b64enc }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "web.labels" . | nindent 4 }}
spec:
  selector: {{- include "web.labels" . | nindent 4 }}
  ports:
    - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "web.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "web.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "web.labels" . | nindent 8 }}
      annotations:
        checksum: {{ include (print .Template.BasePath "/settings.yaml") . | sha256sum }}
    spec:
      containers:
        - name: web
          image: web:{{ .Chart.Version }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          envFrom:
            - configMapRef: { name: {{ .Release.Name }} }
            - secretRef: { name: {{ .Release.Name }} }
