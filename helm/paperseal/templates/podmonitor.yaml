{{- if .Values.monitoring.operator -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "paperseal.name" (dict "root" . "name" "services") }}
  labels: {{ toJson .Values.monitoring.labels }}
spec:
  selector:
    matchLabels:
      {{- include "paperseal.selector" (dict "root" .) | nindent 6 }}
  podMetricsEndpoints: [{port: metrics, interval: 15s}]
{{- end }}
