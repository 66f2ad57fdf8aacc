{{- range $name := list "api" "monitor" "ledger" }}
{{- $service := dict "root" $ "name" $name }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "paperseal.metadata" $service | nindent 2 }}
spec:
  selector:
    {{- include "paperseal.selector" $service | nindent 4 }}
  {{- if eq $name "ledger" }}
  # Nothing calls the ledger. A StatefulSet just has to have a Service.
  clusterIP: None
  {{- else }}
  ports: [{name: http, port: 8750, targetPort: http}]
  {{- end }}
{{- end }}
