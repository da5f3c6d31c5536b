{{- if and .Values.token .Values.existingSecret }}
{{- fail "token and existingSecret are both set: give only one" }}
{{- end }}
{{- /* A member that has joined needs no token, so an upgrade may leave it out. */}}
{{- if and .Release.IsInstall (not .Values.token) (not .Values.existingSecret) }}
{{- fail "a join token is required: run `fleetward token create --name NAME` on the hub, then set token or existingSecret" }}
{{- end }}
{{- if .Values.token }}
apiVersion: v1
kind: Secret
metadata:
  name: fleetward-member-token
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "fleetward-member.labels" . | nindent 4 }}
data:
  token: {{ .Values.token | trim | b64enc | quote }}
{{- end }}
