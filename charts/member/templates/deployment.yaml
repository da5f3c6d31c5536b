apiVersion: apps/v1
kind: Deployment
metadata:
  name: fleetward-member
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-member.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Two agents must not run at once.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "fleetward-member.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fleetward-member.labels" . | nindent 8 }}
    spec:
      serviceAccountName: fleetward-member
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - member
            - run
            - --namespace={{ .Release.Namespace }}
            - --name={{ required "name is required: add --set name=NAME, this cluster's name in the fleet" .Values.name }}
            {{- if .Values.existingSecret }}
            - --token-secret={{ .Values.existingSecret }}
            - --token-secret-key={{ .Values.existingSecretKey }}
            {{- else if .Values.token }}
            - --token-secret=fleetward-member-token
            - --token-secret-key=token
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
