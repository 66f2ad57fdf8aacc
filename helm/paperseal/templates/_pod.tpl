{{- define "paperseal.pod" -}}
{{- $values := .root.Values }}
{{- $own := get $values.services .name }}
{{- $needs := get (include "paperseal.needs" . | fromYaml) .name }}
{{- $keys := list }}
{{- if has "key" $needs }}{{ $keys = append $keys (print .name ".pem") }}{{ end }}
{{- if has "content" $needs }}{{ $keys = append $keys "content.key" }}{{ end }}
{{- $sizes := include "paperseal.sizes" . | fromYaml -}}
metadata:
  labels:
    {{- include "paperseal.selector" . | nindent 4 }}
spec:
  {{- include "paperseal.podSecurity" .root | nindent 2 }}
  serviceAccountName: {{ include "paperseal.name" . }}
  terminationGracePeriodSeconds: {{ $values.terminationGracePeriodSeconds }}
  nodeSelector: {{ $own.nodeSelector | default dict | toJson }}
  tolerations: {{ $own.tolerations | default list | toJson }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "paperseal.selector" . | nindent 10 }}
  containers:
    - name: {{ .name }}
      {{- include "paperseal.container" .root | nindent 6 }}
      args: [run, {{ .name }}]
      resources: {{ toJson $sizes.resources }}
      ports:
        - {name: metrics, containerPort: 9750}
        {{- if has "http" $needs }}
        - {name: http, containerPort: 8750}
        {{- end }}
      startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, failureThreshold: 60}
      livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 15, timeoutSeconds: 5}
      readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 5, timeoutSeconds: 5}
      {{- with $own.envFromSecret }}
      envFrom: [{secretRef: {name: {{ . }}}}]
      {{- end }}
      env:
        - {name: PAPERSEAL_INSTANCE, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: PAPERSEAL_ADVERTISED_HOST, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        - {name: PAPERSEAL_HOST, value: 0.0.0.0}
        - {name: PAPERSEAL_PORT, value: "8750"}
        - {name: PAPERSEAL_METRICS_PORT, value: "9750"}
        - {name: PAPERSEAL_HOME, value: /tmp/paperseal}
        - {name: PAPERSEAL_RUN_DIR, value: /tmp/paperseal/run}
        - {name: PAPERSEAL_POLICY_FILE, value: /etc/paperseal/files/policy.toml}
        - {name: PAPERSEAL_TRUST_FILE, value: /etc/paperseal/files/trust.json}
        - {name: PAPERSEAL_WITNESSES_FILE, value: /etc/paperseal/files/witnesses.toml}
        {{- include "paperseal.kafkaEnv" $values.kafka | nindent 8 }}
        {{- if $values.kafka.passwordsSecret }}
        - {name: PAPERSEAL_KAFKA_USERNAME, value: "{{ $values.kafka.topicPrefix }}{{ .name }}"}
        - name: PAPERSEAL_KAFKA_PASSWORD
          valueFrom: {secretKeyRef: {name: {{ $values.kafka.passwordsSecret }}, key: {{ .name }}}}
        {{- end }}
        {{- if has "store" $needs }}
        {{- include "paperseal.storeEnv" (dict "store" $values.store "name" .name) | nindent 8 }}
        {{- end }}
        {{- if has "database" $needs }}
        {{- $role := get (dict "projector" "writer" "search" "search") .name | default "reader" }}
        {{- include "paperseal.databaseEnv" (dict "database" $values.database "role" $role) | nindent 8 }}
        {{- end }}
        {{- if $keys }}
        - {name: PAPERSEAL_KEYS_DIR, value: /etc/paperseal/key}
        {{- end }}
        {{- if has "tokens" $needs }}
        - {name: PAPERSEAL_TOKENS_FILE, value: /etc/paperseal/tokens/tokens.json}
        - {name: PAPERSEAL_MONITOR_URL, value: "http://{{ include "paperseal.name" (dict "root" .root "name" "monitor") }}:8750"}
        {{- end }}
        {{- with $own.slots }}
        - {name: PAPERSEAL_SLOTS, value: {{ quote . }}}
        - {name: PAPERSEAL_CHILD_MEMORY_MB, value: {{ $values.workers.childMemoryMb | int | quote }}}
        - {name: PAPERSEAL_SCRATCH_DIR, value: /var/lib/paperseal/scratch/jobs}
        {{- end }}
        {{- if $own.storage }}
        - {name: PAPERSEAL_STATE_DIR, value: /var/lib/paperseal/state}
        {{- end }}
        {{- range $name, $value := merge (dict) ($own.env | default dict) $values.env }}
        - {name: {{ $name }}, value: {{ quote $value }}}
        {{- end }}
      # No subPath: the services reload these files, and a subPath mount never changes.
      volumeMounts:
        {{- include "paperseal.commonMounts" .root | nindent 8 }}
        - {name: files, mountPath: /etc/paperseal/files, readOnly: true}
        {{- if $keys }}
        - {name: key, mountPath: /etc/paperseal/key, readOnly: true}
        {{- end }}
        {{- if has "tokens" $needs }}
        - {name: tokens, mountPath: /etc/paperseal/tokens, readOnly: true}
        {{- end }}
        {{- if $sizes.scratch }}
        - {name: scratch, mountPath: /var/lib/paperseal/scratch}
        {{- end }}
        {{- if $own.storage }}
        - {name: state, mountPath: /var/lib/paperseal/state}
        {{- end }}
  volumes:
    {{- include "paperseal.commonVolumes" . | nindent 4 }}
    - {name: files, configMap: {name: {{ $values.filesConfigMap }}}}
    {{- if $keys }}
    - name: key
      secret:
        secretName: {{ $values.keysSecret }}
        defaultMode: 0440
        items:
          {{- range $keys }}
          - {key: {{ . }}, path: {{ . }}}
          {{- end }}
    {{- end }}
    {{- if has "tokens" $needs }}
    - {name: tokens, secret: {secretName: {{ $values.tokensSecret }}, defaultMode: 0440}}
    {{- end }}
    {{- with $sizes.scratch }}
    - {name: scratch, emptyDir: {sizeLimit: {{ . }}}}
    {{- end }}
{{- end }}
