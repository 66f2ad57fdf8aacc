{{- range $name, $own := omit .Values.services "ledger" }}
{{- $service := dict "root" $ "name" $name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "paperseal.metadata" $service | nindent 2 }}
spec:
  {{- if not (and (eq $name "processing") $.Values.autoscaling.enabled) }}
  replicas: {{ $own.replicas }}
  {{- end }}
  {{- if ne $name "api" }}
  # The old pod leaves first: its work waits in Kafka or goes to the others, so no spare room is needed.
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- end }}
  selector:
    matchLabels:
      {{- include "paperseal.selector" $service | nindent 6 }}
  template:
    {{- include "paperseal.pod" $service | nindent 4 }}
{{- end }}
