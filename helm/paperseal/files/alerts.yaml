# docs/runbook.md gives the response to each.
groups:
  - name: paperseal
    rules:
      - alert: PapersealQueueAge
        expr: max by (tenant) (paperseal_queue_oldest_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "A job of {{ $labels.tenant }} has not moved for five minutes."}
      - alert: PapersealDeadLetters
        expr: max by (tenant) (paperseal_dead_letters) > 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "Jobs of {{ $labels.tenant }} wait for a replay."}
      - alert: PapersealScratchBytes
        expr: paperseal_staged_bytes > 3 * 2^30
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} holds over 3 GiB of scratch files."}
      - alert: PapersealScratchAge
        expr: paperseal_oldest_scratch_file_age_seconds > 1800
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} has kept a scratch folder for half an hour."}
      - alert: PapersealCleanupLag
        expr: max by (area) (paperseal_cleanup_lag_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Cleaning of {{ $labels.area }} is 15 minutes behind."}
      - alert: PapersealProjectorLag
        expr: max(paperseal_projector_lag_seconds) > 30
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The views are over 30 seconds behind the evidence."}
      - alert: PapersealIndexLag
        expr: max(paperseal_index_lag_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The search index is over two minutes behind."}
      - alert: PapersealStaleCheckpoint
        expr: time() - max by (tenant) (paperseal_checkpoint_timestamp_seconds) > 600
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No checkpoint of {{ $labels.tenant }} was signed for ten minutes."}
      - alert: PapersealUnwitnessed
        expr: time() - max by (tenant, witness) (paperseal_witnessed_timestamp_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.witness }} has not cosigned the log of {{ $labels.tenant }} for ten minutes."}
      - alert: PapersealWitnessesMistake
        expr: max(paperseal_witnesses_mistake) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The list of witnesses has a mistake."}
      - alert: PapersealNoProjector
        expr: absent(paperseal_checkpoint_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No projector reports a checkpoint."}
      - alert: PapersealNoLedger
        expr: absent(paperseal_tasks_out) or max(paperseal_ledger_partitions_waiting) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No ledger owns a partition, or one cannot take a partition over."}
      - alert: PapersealTenantHalted
        expr: max(paperseal_halted_tenants) > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "A tenant is halted because its evidence is not whole."}
      - alert: PapersealBadRecords
        expr: sum by (topic) (increase(paperseal_bad_records_total[15m])) > 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "Records on {{ $labels.topic }} are malformed or not properly signed."}
      - alert: PapersealServiceStalled
        expr: paperseal_progress_overdue_seconds > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "A loop of {{ $labels.instance }} has stopped coming round."}
      - alert: PapersealPolicyMistake
        expr: max(paperseal_policy_mistake) > 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "The policy file has a mistake, and does not apply."}
      - alert: PapersealWaitingForUpgrade
        expr: paperseal_waiting_for_upgrade > 0
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} met a record of a newer release, and does no work."}
