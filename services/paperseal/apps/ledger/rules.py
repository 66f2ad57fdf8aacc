"""What a command means for one job. Every function here takes values and returns values."""

import random
from dataclasses import dataclass

from paperseal.core.lifecycle import commands
from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.evolve import is_legal
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.lifecycle.parent import Parent
from paperseal.core.reasons import Reason

LEDGER = "ledger"
# These say nothing about the document, and last until a server is back. The attempts must outlast its restart.
_OUTAGES = {Reason.STORAGE_FAULT, Reason.DISK_FULL, Reason.SCANNER_UNAVAILABLE}
# A page that brings one of these about twice running will do so every time, and each try is costly.
_OVERRUNS = {Reason.TIMEOUT, Reason.OUT_OF_MEMORY}


@dataclass(frozen=True)
class Decision:
    """An event that has yet to be numbered and signed."""

    change: ev.Change
    actor: str
    lease: ev.Lease | None = None


def decide(job: Job | None, command: commands.Command, now_ms: int) -> list[Decision]:
    """A command that comes twice or too late gives no event."""
    body, actor, lease = command.body, command.actor, command.lease
    if isinstance(body, commands.Submit):
        refusal = [Decision(ev.Rejected(reason=body.refusal), LEDGER)] if body.refusal else []
        if job is None:
            return [Decision(body.request, actor), *refusal]
        # A predecessor may have committed the first of the two events alone.
        return refusal if job.events == 1 and job.request == body.request else []
    if isinstance(body, commands.Derive):
        return [Decision(body.request, actor)] if job is None else []
    if job is None or (command.seen_events is not None and command.seen_events < job.requests_from):
        return []
    change: ev.Change
    match body:
        case commands.Renew():
            return []
        case commands.Claim():
            change = ev.Leased()
        case commands.Fail():
            if lease is None or not job.is_leased_to(lease):
                return []
            rejection = ev.Rejected(
                reason=body.reason, input=body.input, other_faults=body.other_faults, seems=body.seems
            )
            change = after_failure(job, lease, body.reason, now_ms) if body.reason.retryable else rejection
        case commands.RecordManifest():
            record = ev.Published if job.state is State.VALIDATED else ev.Closed
            change = record(signature=body.signature)
        case ev.Erased() if job.sealed_events is None and not job.held:
            return [Decision(ev.Cancelled(), actor), Decision(body, actor)]
        case _:
            change = body
    return [Decision(change, actor, lease)] if is_legal(job, change, lease, actor) else []


def may_derive(parent: Job | None, tenant: str, named: Parent) -> bool:
    """Whether the parent is published with that very manifest. A child's first event thus vouches for it."""
    if parent is None or parent.tenant != tenant or parent.state is not State.PUBLISHED or parent.erased:
        return False
    sender = parent.sender if named.relation == "amends" else None
    return (named.manifest_sha256, named.submitter) == (parent.manifest_sha256, sender)


def after_failure(job: Job, lease: ev.Lease, reason: Reason, now_ms: int) -> ev.Change:
    """A retry, or a dead letter, for a failure that can be retried."""
    attempt = job.todo[lease.task]
    failures = attempt.failures + 1
    if failures >= job.policy.max_attempts or (reason in _OVERRUNS and reason is attempt.last_failure):
        return ev.DeadLettered(reason=reason)
    growth = 4 if reason in _OUTAGES else 2
    ceiling_ms = min(job.policy.backoff_cap_ms, job.policy.backoff_base_ms * growth ** (failures - 1))
    # The claim is random, so it spreads retries out and still leaves this function pure.
    delay_ms = random.Random(lease.claim).randint(ceiling_ms // 2, ceiling_ms)
    return ev.RetryScheduled(reason=reason, not_before_ms=now_ms + delay_ms)


def after_flaw(flaw: Reason) -> ev.Change:
    """A job past a limit is rejected. Any other flaw is the worker's, and once it is mended the job can go on."""
    past_limit = flaw in (Reason.TOO_MANY_PAGES, Reason.TOO_MANY_OUTPUTS)
    return ev.Rejected(reason=flaw) if past_limit else ev.DeadLettered(reason=flaw)


def follow_up(job: Job) -> list[Decision]:
    """What follows from the state alone, so that a ledger which takes over part-way still gets there."""
    return [Decision(ev.Sealed(), LEDGER)] if job.ready_to_seal else []
