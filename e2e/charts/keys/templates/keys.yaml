apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  owner: {{ .Values.owner | quote }}
  kubernetes: {{ .Capabilities.KubeVersion.Version | quote }}
  key: {{ randAlphaNum 16 | quote }}
