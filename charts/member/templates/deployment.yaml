apiVersion: apps/v1
kind: Deployment
metadata:
  name: fleetward-member
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-member.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Workloads run on without the agent, so an update has no need of two at once.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "fleetward-member.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "fleetward-member.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- /* Node reads its extra CAs once, so a change to them must restart the pod. */}}
      {{- $checksum := ternary (dict) (dict "checksum/extra-cas" (sha256sum .Values.extraCAs)) (empty .Values.extraCAs) }}
      {{- with merge $checksum .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "fleetward-member.pod" . | nindent 6 }}
      {{- include "fleetward-member.volumes" . | nindent 6 }}
      containers:
        - name: agent
          {{- include "fleetward-member.container" . | nindent 10 }}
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
            {{- with .Values.hub.address }}
            - {{ printf "--hub-address=%s" . | quote }}
            {{- end }}
            {{- /* No host, so that a pod with only an IPv6 address is reached too. */}}
            - --health-listen=:8080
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
            {{- /* An upgrade with --reuse-values from a chart that had no such value leaves it unset. */}}
            {{- with .Values.inventory }}
            {{- if not .enabled }}
            - --no-inventory
            {{- end }}
            {{- if .envValues }}
            - --inventory-env-values
            {{- end }}
            {{- range .allow | default (list "") }}
            - {{ printf "--inventory-allow=%s" . | quote }}
            {{- end }}
            {{- range .deny }}
            - {{ printf "--inventory-deny=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- $access := .Values.access | default dict }}
            {{- if not (dig "logs" true $access) }}
            - --no-logs
            {{- end }}
            {{- if not (dig "events" true $access) }}
            - --no-events
            {{- end }}
            {{- if $access.exec }}
            - --allow-exec
            {{- end }}
            {{- if $access.portForward }}
            - --allow-port-forward
            {{- end }}
          {{- include "fleetward-member.route" . | nindent 10 }}
          ports:
            - name: health
              containerPort: 8080
          {{- with .Values.livenessProbe }}
          livenessProbe:
            {{- merge (dict "httpGet" (dict "path" "/healthz" "port" "health")) . | toYaml | nindent 12 }}
          {{- end }}
          {{- with .Values.readinessProbe }}
          readinessProbe:
            {{- merge (dict "httpGet" (dict "path" "/readyz" "port" "health")) . | toYaml | nindent 12 }}
          {{- end }}
