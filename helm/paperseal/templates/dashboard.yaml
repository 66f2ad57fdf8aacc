{{- if .Values.monitoring.dashboard -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "paperseal.name" (dict "root" . "name" "dashboard") }}
  labels: {{ merge (dict "grafana_dashboard" "1") .Values.monitoring.labels | toJson }}
data:
  paperseal.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
