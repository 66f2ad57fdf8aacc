"""Every Prometheus metric. Labels hold only tenants, stages and codes."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 8, 15, 30, 60, 300, 1800)

segment_seconds = {
    name: Histogram(f"paperseal_{name}_seconds", meaning, ["tenant"], buckets=_SECONDS)
    for name, meaning in {
        "acknowledgement": "From an upload's last byte to the 202",
        "admission": "From submission to acceptance",
        "queue_wait": "From acceptance to the first page's start",
        "processing": "From the first page's start to the last page's end",
        "validation": "From the last page's end to the verdict",
        "publication": "From the verdict or approval to publication",
        "delivery": "From publication until clients can see it",
    }.items()
}
budget_breaches = Counter("paperseal_budget_breaches", "Segments that ran over their budget", ["tenant", "segment"])

queue_oldest_age = Gauge("paperseal_queue_oldest_age_seconds", "Longest wait of a job for progress", ["tenant"])
backlog = Gauge("paperseal_backlog", "Unfinished work, in pages, bytes or fan_out", ["tenant", "unit"])
tasks_out = Gauge("paperseal_tasks_out", "Tasks sent to workers and not yet finished", ["stage"])
events = Counter("paperseal_events", "Events committed", ["tenant", "kind"])
commits = Counter("paperseal_ledger_commits", "Transactions committed")
takeovers = Counter("paperseal_ledger_takeovers", "Partitions taken over")
partitions_waiting = Gauge("paperseal_ledger_partitions_waiting", "Partitions given to this ledger and not yet served")
retries = Counter("paperseal_retries", "Retries scheduled", ["tenant", "reason"])
expired_leases = Counter("paperseal_expired_leases", "Leases that ran out", ["tenant"])
duplicates = Counter("paperseal_duplicate_deliveries", "Records that repeated earlier ones", ["kind"])
stale_results = Counter("paperseal_stale_results", "Results refused because their lease was gone")
refusals = Counter("paperseal_refusals", "Submissions refused", ["reason"])
bad_records = Counter("paperseal_bad_records", "Records set aside as malformed or not properly signed", ["topic"])
halted_tenants = Gauge("paperseal_halted_tenants", "Tenants stopped because their evidence is not whole")

task_seconds = Histogram("paperseal_task_seconds", "A worker's time on one task", ["stage"], buckets=_SECONDS)
task_failures = Counter("paperseal_task_failures", "Tasks that failed", ["stage", "reason"])
staged_bytes = Gauge("paperseal_staged_bytes", "Bytes in the scratch folder")
oldest_scratch = Gauge("paperseal_oldest_scratch_file_age_seconds", "Time since the stalest scratch folder was used")
cleanup_lag = Gauge("paperseal_cleanup_lag_seconds", "How far cleaning is behind its schedule", ["area"])
removed_objects = Counter("paperseal_removed_objects", "Objects that the janitor removed", ["why"])

projector_lag = Gauge("paperseal_projector_lag_seconds", "Age of the event that was last folded; 0 when idle")
index_lag = Gauge("paperseal_index_lag_seconds", "Time since the search index was last in step with the views")
checkpoint_time = Gauge("paperseal_checkpoint_timestamp_seconds", "When the latest checkpoint is dated", ["tenant"])
witnessed_time = Gauge(
    "paperseal_witnessed_timestamp_seconds", "When a witness last cosigned the log; 0 if never", ["tenant", "witness"]
)
witness_failures = Counter(
    "paperseal_witness_failures", "Checkpoints that a witness did not cosign", ["witness", "why"]
)
witnesses_mistake = Gauge("paperseal_witnesses_mistake", "1 while the list of witnesses has a mistake")
dead_letters = Gauge("paperseal_dead_letters", "Jobs that wait for a replay", ["tenant"])
overdue = Gauge("paperseal_progress_overdue_seconds", "How long a loop of this service is overdue; 0 when well")
webhook_attempts = Counter("paperseal_webhook_attempts", "Attempts to deliver a webhook", ["tenant", "outcome"])
policy_mistake = Gauge("paperseal_policy_mistake", "1 while the policy file has a mistake")
waiting_for_upgrade = Gauge("paperseal_waiting_for_upgrade", "1 once a record of a newer release has stopped the work")
