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
  # A consumer that is given no partition may never turn ready, so an old pod must be able to leave first.
  strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- end }}
  selector:
    matchLabels:
      {{- include "paperseal.selector" $service | nindent 6 }}
  template:
    {{- include "paperseal.pod" $service | nindent 4 }}
{{- end }}
