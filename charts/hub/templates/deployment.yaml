apiVersion: apps/v1
kind: Deployment
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "fleetward-hub.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "fleetward-hub.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "fleetward-hub.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "fleetward-hub.selector" . | nindent 14 }}
      volumes:
        {{- /* No sizeLimit: passing one evicts the pod, where the agent's own limit only refuses more rows. */}}
        - name: inventory
          emptyDir: {}
        - name: tmp
          emptyDir: {}
      containers:
        - name: agent
          {{- include "fleetward-hub.container" . | nindent 10 }}
          args:
            - hub
            - run
            - --namespace={{ .Release.Namespace }}
            {{- /* No host, so that a pod with only an IPv6 address is reached too. */}}
            - --listen=:8443
            - --service=fleetward-hub
            - --advertise=$(POD_IP)
            {{- range .Values.addresses }}
            - {{ printf "--address=%s" . | quote }}
            {{- end }}
            {{- if .Values.ingress.enabled }}
            - --address={{ include "fleetward-hub.address" (list . "ingress") }}
            {{- end }}
            {{- if (.Values.tlsRoute).enabled }}
            - --address={{ include "fleetward-hub.address" (list . "tlsRoute") }}
            {{- end }}
            {{- with .Values.tls.secretName }}
            - --tls-secret={{ . }}
            {{- end }}
            {{- if or .Values.tls.systemTrust (and .Values.ingress.enabled (not .Values.ingress.passthrough)) }}
            - --system-trust
            {{- end }}
            {{- with .Values.tls.certificateLifetime }}
            - {{ printf "--certificate-lifetime=%s" . | quote }}
            {{- end }}
            - --health-listen=:8080
            {{- if or (.Values.metrics).names (.Values.prometheusRule).enabled (.Values.grafanaDashboard).enabled }}
            - --metrics-names={{ dig "limit" 1000 (.Values.metrics | default dict) | int64 }}
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            {{- if not .Values.installCRDs }}
            - --no-install-crds
            {{- end }}
            {{- range (.Values.tenants).allowKinds }}
            - --tenant-kind={{ . }}
            {{- end }}
            {{- range (.Values.charts).repositories }}
            - {{ printf "--chart-repository=%s" . | quote }}
            {{- end }}
            {{- /* A $ is escaped in the JSON, since Kubernetes would expand $(NAME) and $$ in an argument. */}}
            {{- with .Values.healthRules }}
            - {{ printf "--health-rules=%s" (toJson . | replace "$" "\\u0024") | quote }}
            {{- end }}
            {{- with (.Values.clusterProfiles).namespace }}
            - --profile-namespace={{ . }}
            {{- end }}
            - --inventory-dir=/var/cache/fleetward
            {{- with (.Values.inventory).defaultRules }}
            - {{ printf "--inventory-rules=%s" (toJson .) | quote }}
            {{- end }}
            {{- with ((.Values.inventory).quota).objects }}
            - --inventory-quota-objects={{ int64 . }}
            {{- end }}
            {{- with ((.Values.inventory).quota).sizeMiB }}
            - --inventory-quota-mib={{ int64 . }}
            {{- end }}
            {{- with (.Values.inventory).storageMiB }}
            - --inventory-storage-mib={{ int64 . }}
            {{- end }}
            {{- /* Without the flag the agent would use its defaults, so an empty list is one empty value. */}}
            {{- range .Values.guard.exempt.users | default (list "") }}
            - {{ printf "--exempt-user=%s" . | quote }}
            {{- end }}
            {{- range .Values.guard.exempt.groups | default (list "") }}
            - {{ printf "--exempt-group=%s" . | quote }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          volumeMounts:
            - name: inventory
              mountPath: /var/cache/fleetward
            - name: tmp
              mountPath: /tmp
          ports:
            - name: link
              containerPort: 8443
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
