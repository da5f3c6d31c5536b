apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ tpl .Values.greeting . | quote }}
  chart: {{ .Chart.Version | quote }}
  namespace: {{ .Release.Namespace }}
  kubernetes: {{ .Capabilities.KubeVersion.GitVersion }}
  hasBudgets: {{ .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" | quote }}
  hasOldBudgets: {{ .Capabilities.APIVersions.Has "policy/v1beta1" | quote }}
  hasWidgets: {{ .Capabilities.APIVersions.Has (printf "%s.example.com/v1" .Release.Namespace) | quote }}
---
apiVersion: shop.example.com/v1
kind: Basket
metadata:
  name: {{ .Release.Name }}
spec:
  size: 9007199254740991
