{{/* What each service may reach, and so which secrets it is given. */}}
{{- define "paperseal.needs" -}}
api: [key, store, database, tokens, http, signIn, content]
admission: [key, store, content]
processing: [key, store, content]
validation: [key, store, content]
publication: [key, store, content]
ledger: [key, store]
projector: [key, store, database]
janitor: [key, store, database, content]
search: [store, database, content]
webhooks: [store, database, webhooks, content]
monitor: [http]
{{- end }}

{{/* The partials below take a dict of root, the chart's context, and name, a service's. */}}
{{- define "paperseal.name" -}}
{{ .root.Release.Name | trunc 40 | trimSuffix "-" }}-{{ .name }}
{{- end }}

{{- define "paperseal.selector" -}}
app.kubernetes.io/name: paperseal
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .name }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "paperseal.metadata" -}}
name: {{ include "paperseal.name" . }}
labels:
  {{- include "paperseal.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- define "paperseal.podSecurity" -}}
automountServiceAccountToken: false
# Links would add variables such as PAPERSEAL_API_PORT, among the services' own settings.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "paperseal.container" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
