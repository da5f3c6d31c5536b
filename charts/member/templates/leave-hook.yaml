{{- if .Values.leaveOnUninstall }}
apiVersion: batch/v1
kind: Job
metadata:
  name: fleetward-member-leave
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-member.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    # A Job that failed stays, so that its log can be read.
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: 280
  template:
    metadata:
      labels:
        {{- /* Under another name than the agent's pods, whose end this one waits for. */}}
        {{- merge (dict "app.kubernetes.io/name" "fleetward-member-leave") .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      restartPolicy: Never
      {{- include "fleetward-member.pod" . | nindent 6 }}
      {{- include "fleetward-member.volumes" . | nindent 6 }}
      containers:
        - name: leave
          {{- include "fleetward-member.container" . | nindent 10 }}
          args:
            - member
            - pre-delete
            - --namespace={{ .Release.Namespace }}
          {{- include "fleetward-member.route" . | nindent 10 }}
{{- end }}
