{{- $name := printf "%s-db" .Release.Name }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) $earlier }}
