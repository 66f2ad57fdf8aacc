# For promtool. Each series is just good enough for 20 minutes, and then is not.
rule_files: [../../helm/paperseal/files/alerts.yaml]
tests:
  - interval: 1m
    input_series: [{series: 'paperseal_queue_oldest_age_seconds{tenant="north"}', values: 300x20 301x20}]
    alert_rule_test:
      - {alertname: PapersealQueueAge, eval_time: 20m}
      - alertname: PapersealQueueAge
        eval_time: 40m
        exp_alerts:
          - exp_labels: {tenant: north, severity: warning}
            exp_annotations: {summary: A job of north has not moved for five minutes.}
  - interval: 1m
    input_series: [{series: 'paperseal_dead_letters{tenant="north"}', values: 0x20 1x20}]
    alert_rule_test:
      - {alertname: PapersealDeadLetters, eval_time: 20m}
      - alertname: PapersealDeadLetters
        eval_time: 40m
        exp_alerts:
          - exp_labels: {tenant: north, severity: warning}
            exp_annotations: {summary: Jobs of north wait for a replay.}
  - interval: 1m
    input_series: [{series: 'paperseal_staged_bytes{instance="pod"}', values: 3221225472x20 3221225473x20}]
    alert_rule_test:
      - {alertname: PapersealScratchBytes, eval_time: 20m}
      - alertname: PapersealScratchBytes
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: pod, severity: warning}
            exp_annotations: {summary: pod holds over 3 GiB of scratch files.}
  - interval: 1m
    input_series: [{series: 'paperseal_oldest_scratch_file_age_seconds{instance="pod"}', values: 1800x20 1801x20}]
    alert_rule_test:
      - {alertname: PapersealScratchAge, eval_time: 20m}
      - alertname: PapersealScratchAge
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: pod, severity: warning}
            exp_annotations: {summary: pod has kept a scratch folder for half an hour.}
  - interval: 1m
    input_series: [{series: 'paperseal_cleanup_lag_seconds{area="objects"}', values: 900x20 901x20}]
    alert_rule_test:
      - {alertname: PapersealCleanupLag, eval_time: 20m}
      - alertname: PapersealCleanupLag
        eval_time: 40m
        exp_alerts:
          - exp_labels: {area: objects, severity: warning}
            exp_annotations: {summary: Cleaning of objects is 15 minutes behind.}
  - interval: 1m
    input_series: [{series: 'paperseal_projector_lag_seconds', values: 30x20 31x20}]
    alert_rule_test:
      - {alertname: PapersealProjectorLag, eval_time: 20m}
      - alertname: PapersealProjectorLag
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The views are over 30 seconds behind the evidence.}
  - interval: 1m
    input_series: [{series: 'paperseal_checkpoint_timestamp_seconds{tenant="north"}', values: 0+60x20 1200x20}]
    alert_rule_test:
      - {alertname: PapersealStaleCheckpoint, eval_time: 20m}
      - alertname: PapersealStaleCheckpoint
        eval_time: 40m
        exp_alerts:
          - exp_labels: {tenant: north, severity: critical}
            exp_annotations: {summary: No checkpoint of north was signed for ten minutes.}
  - interval: 1m
    input_series: [{series: 'paperseal_witnessed_timestamp_seconds{tenant="north",witness="w"}', values: 0+60x20 1200x20}]
    alert_rule_test:
      - {alertname: PapersealUnwitnessed, eval_time: 20m}
      - alertname: PapersealUnwitnessed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {tenant: north, witness: w, severity: warning}
            exp_annotations: {summary: w has not cosigned the log of north for ten minutes.}
  - interval: 1m
    input_series: [{series: 'paperseal_index_lag_seconds', values: 1x20 500x20}]
    alert_rule_test:
      - {alertname: PapersealIndexLag, eval_time: 20m}
      - alertname: PapersealIndexLag
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The search index is over two minutes behind.}
  - interval: 1m
    input_series: [{series: 'paperseal_witnesses_mistake', values: 0x20 1x20}]
    alert_rule_test:
      - {alertname: PapersealWitnessesMistake, eval_time: 20m}
      - alertname: PapersealWitnessesMistake
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The list of witnesses has a mistake.}
  - interval: 1m
    input_series: [{series: 'paperseal_checkpoint_timestamp_seconds', values: 1x20 stale}]
    alert_rule_test:
      - {alertname: PapersealNoProjector, eval_time: 20m}
      - alertname: PapersealNoProjector
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No projector reports a checkpoint.}
  - interval: 1m
    input_series: [{series: 'paperseal_tasks_out', values: 0x20 stale}]
    alert_rule_test:
      - {alertname: PapersealNoLedger, eval_time: 20m}
      - alertname: PapersealNoLedger
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No ledger owns a partition, or one cannot take a partition over."}
  - interval: 1m
    input_series: [{series: 'paperseal_halted_tenants', values: 0x20 1x20}]
    alert_rule_test:
      - {alertname: PapersealTenantHalted, eval_time: 20m}
      - alertname: PapersealTenantHalted
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A tenant is halted because its evidence is not whole.}
  - interval: 1m
    input_series: [{series: 'paperseal_bad_records_total{topic="commands"}', values: 1x30 2x10}]
    alert_rule_test:
      - {alertname: PapersealBadRecords, eval_time: 20m}
      - alertname: PapersealBadRecords
        eval_time: 40m
        exp_alerts:
          - exp_labels: {topic: commands, severity: warning}
            exp_annotations: {summary: Records on commands are malformed or not properly signed.}
  - interval: 1m
    input_series: [{series: 'paperseal_progress_overdue_seconds{instance="pod"}', values: 0x20 1x20}]
    alert_rule_test:
      - {alertname: PapersealServiceStalled, eval_time: 20m}
      - alertname: PapersealServiceStalled
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: pod, severity: critical}
            exp_annotations: {summary: A loop of pod has stopped coming round.}
  - interval: 1m
    input_series:
      - {series: paperseal_policy_mistake, values: 0x20 1x20}
      - {series: 'paperseal_waiting_for_upgrade{instance="pod"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: PapersealPolicyMistake, eval_time: 20m}
      - alertname: PapersealPolicyMistake
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The policy file has a mistake, and does not apply."}
      - {alertname: PapersealWaitingForUpgrade, eval_time: 30m}
      - alertname: PapersealWaitingForUpgrade
        eval_time: 40m
        exp_alerts:
          - exp_labels: {instance: pod, severity: critical}
            exp_annotations: {summary: "pod met a record of a newer release, and does no work."}
  - interval: 1m
    input_series:
      - {series: paperseal_tasks_out, values: 0x40}
      - {series: paperseal_ledger_partitions_waiting, values: 0x20 1x20}
    alert_rule_test:
      - {alertname: PapersealNoLedger, eval_time: 20m}
      - alertname: PapersealNoLedger
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No ledger owns a partition, or one cannot take a partition over."}
