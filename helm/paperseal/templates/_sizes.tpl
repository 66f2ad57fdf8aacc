{{/*
A service's resources and, for a worker, its scratch space. Takes a dict of root and name.

Kubernetes kills a whole container that passes its memory limit. So a worker's limit must hold all of its children at
their own limits, or one huge page would end every task in the pod.
*/}}
{{- define "paperseal.sizes" -}}
{{- $own := get .root.Values.services .name }}
{{- $resources := deepCopy $own.resources }}
{{- if $own.slots }}
{{- $workers := .root.Values.workers }}
{{- /* Processing has two spare children, for when every core is held by slow pages. */}}
{{- $tasks := eq .name "processing" | ternary (add $own.slots 2) (add1 (mul 2 $own.slots)) }}
{{- /* Search draws one page at a time. */}}
{{- $tasks = eq .name "search" | ternary 1 $tasks }}
{{- if dig "limits" "memory" "" $resources }}
{{- fail (printf "Remove services.%s.resources.limits.memory. It follows from slots and workers.childMemoryMb." .name) }}
{{- end }}
{{- range $variable := list "PAPERSEAL_CHILD_MEMORY_MB" "PAPERSEAL_SLOTS" }}
{{- if hasKey (merge (dict) ($own.env | default dict) $.root.Values.env) $variable }}
{{- fail (printf "Remove %s from env. Set slots and workers.childMemoryMb, which size the pod too." $variable) }}
{{- end }}
{{- end }}
{{- $memory := printf "%dMi" (add (mul $tasks $workers.childMemoryMb) $workers.parentMemoryMb) }}
{{- $resources = merge $resources (dict "limits" (dict "memory" $memory)) }}
{{- /* Each task may hold an input and an output. The rest is for the inputs of recent jobs. */}}
{{- $least := mul 2 $tasks $workers.maxUploadMb }}
{{- $scratch := $own.scratch | default (printf "%dM" (add $least (mul 8 $workers.maxUploadMb))) }}
{{- $units := dict "M" 1000000 "G" 1000000000 "T" 1000000000000 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 }}
{{- if lt (mul (regexFind "[0-9]+" $scratch | atoi) (get $units (regexFind "[MGT]i?" $scratch))) (mul $least 1000000) }}
{{- fail (printf "services.%s.scratch must be %dM at least, for %d tasks of workers.maxUploadMb." .name $least $tasks) }}
{{- end }}
scratch: {{ $scratch }}
{{- end }}
resources: {{ toJson $resources }}
{{- end }}
