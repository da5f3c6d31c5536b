{{- define "fleetward-hub.selector" -}}
app.kubernetes.io/name: fleetward-hub
{{- end }}

{{- define "fleetward-hub.labels" -}}
{{ include "fleetward-hub.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
