{{- $service := dict "root" . "name" "ledger" -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "paperseal.metadata" $service | nindent 2 }}
spec:
  replicas: {{ .Values.services.ledger.replicas }}
  serviceName: {{ include "paperseal.name" $service }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "paperseal.selector" $service | nindent 6 }}
  template:
    {{- include "paperseal.pod" $service | nindent 4 }}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.services.ledger.storage.className }}
        storageClassName: {{ . }}
        {{- end }}
        resources: {requests: {storage: {{ .Values.services.ledger.storage.size }}}}
