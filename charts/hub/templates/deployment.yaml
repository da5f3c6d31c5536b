apiVersion: apps/v1
kind: Deployment
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Two agents must not run at once.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "fleetward-hub.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fleetward-hub.labels" . | nindent 8 }}
    spec:
      serviceAccountName: fleetward-hub
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - hub
            - run
            - --namespace={{ .Release.Namespace }}
            - --listen=0.0.0.0:8443
            - --service=fleetward-hub
            {{- range .Values.addresses }}
            - {{ printf "--address=%s" . | quote }}
            {{- end }}
            - --health-listen=0.0.0.0:8080
            - --log-level={{ .Values.logLevel }}
            {{- if not .Values.installCRDs }}
            - --no-install-crds
            {{- end }}
            {{- /* Without the flag the agent would use its defaults, so an empty list is one empty value. */}}
            {{- range .Values.guard.exempt.users | default (list "") }}
            - {{ printf "--exempt-user=%s" . | quote }}
            {{- end }}
            {{- range .Values.guard.exempt.groups | default (list "") }}
            - {{ printf "--exempt-group=%s" . | quote }}
            {{- end }}
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: link
              containerPort: 8443
            - name: health
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
