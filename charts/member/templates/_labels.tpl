{{- define "fleetward-member.selector" -}}
app.kubernetes.io/name: fleetward-member
{{- end }}

{{- define "fleetward-member.labels" -}}
{{ include "fleetward-member.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}
