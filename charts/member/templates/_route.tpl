{{- /* A container's environment, and what it needs to reach the hub and trust it. */}}
{{- define "fleetward-member.route" -}}
{{- /* Unless `env` has its own, these keep the C library from holding on to what a burst of work has freed. */}}
{{- $env := list (dict "name" "GLIBC_TUNABLES" "value" "glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=131072") }}
{{- range .Values.env }}
{{- if eq .name "GLIBC_TUNABLES" }}
{{- $env = list }}
{{- end }}
{{- end }}
{{- $caFile := ternary "" "/etc/fleetward/extra-cas/ca.crt" (empty .Values.extraCAs) }}
{{- range $name, $value := dict "FLEETWARD_HUB_CA" .Values.hub.caBundle "HTTPS_PROXY" .Values.proxy.httpsProxy "NO_PROXY" .Values.proxy.noProxy "NODE_EXTRA_CA_CERTS" $caFile }}
{{- if $value }}
{{- /* A kubelet would expand $(NAME) and $$. */}}
{{- $env = append $env (dict "name" $name "value" (replace "$" "$$" $value)) }}
{{- end }}
{{- end }}
{{- with concat $env (.Values.env | default list) }}
env:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- if .Values.extraCAs }}
volumeMounts:
  - name: extra-cas
    mountPath: /etc/fleetward/extra-cas
    readOnly: true
{{- end }}
{{- end }}

{{- define "fleetward-member.volumes" -}}
{{- if .Values.extraCAs }}
volumes:
  - name: extra-cas
    configMap:
      name: fleetward-member-extra-cas
{{- end }}
{{- end }}
