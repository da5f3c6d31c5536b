{{- if (.Values.prometheusRule).enabled }}
{{- $settings := .Values.prometheusRule }}
{{- $file := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- $names := list }}
{{- range $group := $file.groups }}
{{- $kept := list }}
{{- range $rule := $group.rules }}
{{- $names = append $names $rule.alert }}
{{- $_ := merge $rule.labels ($settings.alertLabels | default dict) }}
{{- with $settings.runbookUrl }}
{{- $_ := set $rule.annotations "runbook_url" (replace "docs/how-to/runbook.md" . $rule.annotations.runbook_url) }}
{{- end }}
{{- if not (has $rule.alert ($settings.disabled | default list)) }}
{{- $kept = append $kept $rule }}
{{- end }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
{{- range $settings.disabled }}
{{- if not (has . $names) }}
{{- fail (printf "prometheusRule.disabled names %q, which is not an alert; choose from %s" . (join ", " $names)) }}
{{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: fleetward-hub
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "fleetward-hub.labels" . | fromYaml) ($settings.labels | default dict) | toYaml | nindent 4 }}
spec:
  {{- toYaml $file | nindent 2 }}
{{- end }}
