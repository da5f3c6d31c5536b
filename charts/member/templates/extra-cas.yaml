{{- range $name, $pem := dict "extraCAs" .Values.extraCAs "hub.caBundle" .Values.hub.caBundle }}
{{- if and $pem (not (contains "-----BEGIN CERTIFICATE-----" $pem)) }}
{{- fail (printf "%s holds no PEM certificate: give the file's content with --set-file %s=FILE" $name $name) }}
{{- end }}
{{- end }}
{{- if .Values.extraCAs }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: fleetward-member-extra-cas
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-member.labels" . | nindent 4 }}
data:
  ca.crt: {{ .Values.extraCAs | quote }}
{{- end }}
