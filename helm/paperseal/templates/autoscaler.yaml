{{- if .Values.autoscaling.enabled }}
{{- $service := dict "root" . "name" "processing" }}
{{- if gt (int .Values.autoscaling.maxReplicas) (int .Values.kafka.taskPartitions) }}
{{- fail "autoscaling.maxReplicas is more than kafka.taskPartitions, so some pods would get no work." }}
{{- end -}}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "paperseal.metadata" $service | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "paperseal.name" $service }}}
  minReplicas: {{ .Values.services.processing.replicas }}
  maxReplicas: {{ .Values.autoscaling.maxReplicas }}
  # The backlog waits in the ledger, so a consumer group's lag would say nothing about it.
  metrics:
    - type: External
      external:
        metric: {name: paperseal_backlog, selector: {matchLabels: {unit: pages}}}
        target: {type: AverageValue, averageValue: {{ .Values.autoscaling.pagesPerReplica | quote }}}
{{- end }}
