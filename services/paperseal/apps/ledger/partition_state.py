"""One partition's state: its open jobs, their leases, and each tenant's place in its log. It does no I/O."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from paperseal.apps.ledger.flaws import flaw_in, flaw_in_submission
from paperseal.apps.ledger.leases import SILENCE_MS, Leases
from paperseal.apps.ledger.rules import LEDGER, Decision, after_failure, after_flaw, decide, follow_up, may_derive
from paperseal.core.lifecycle import commands
from paperseal.core.lifecycle.access_chain import NO_JOB, AccessChain
from paperseal.core.lifecycle.backlog import RETRY_AFTER_S, Backlog, is_full
from paperseal.core.lifecycle.events import AccessesLogged, Cancelled, Event, Leased, Received, Rejected
from paperseal.core.lifecycle.evolve import BrokenHistory, evolve
from paperseal.core.lifecycle.job import Job
from paperseal.core.lifecycle.tasks import Stop
from paperseal.core.reasons import Reason
from paperseal.core.submission import Receipt
from paperseal.evidence.entries import Entry


@dataclass
class Tenant:
    events: int = 0
    access_chain: AccessChain = field(default_factory=AccessChain)
    backlog: Backlog = field(default_factory=Backlog)
    # Its active jobs and when each last moved, the stalest first.
    moved_ms: OrderedDict[str, int] = field(default_factory=OrderedDict)

    def oldest_age_ms(self, now_ms: int) -> int:
        return max(0, now_ms - next(iter(self.moved_ms.values()), now_ms))


class PartitionState:
    def __init__(self, *, sign: Callable[[Event], Entry], look_up: Callable[[str], Job | None]) -> None:
        self._sign = sign
        self._look_up = look_up
        self._leases = Leases()
        self.jobs: dict[str, Job] = {}
        self.tenants: defaultdict[str, Tenant] = defaultdict(Tenant)
        # Tenants whose evidence is not whole. To go on would be to sign a second history.
        self.halted: set[str] = set()
        # The clock of leases and retries. If the broker's clock is set back, so is this one.
        self.now_ms = 0
        # The latest event's time. The evidence never goes back.
        self.dated_ms = 0
        self.last_command = -1
        # The shell takes these away: events to commit, receipts and stops to send, and the rest to count.
        self.new_entries: list[Entry] = []
        self.receipts: list[Receipt] = []
        self.stops: list[Stop] = []
        self.repeats: Counter[str] = Counter()
        self.flawed: list[tuple[commands.Command, Reason]] = []
        # Jobs that differ from the index.
        self.changed: set[str] = set()

    @property
    def resume_at(self) -> int:
        """The last command is decided again, as only some of its events may have been committed."""
        return max(0, self.last_command)

    @property
    def has_open_work(self) -> bool:
        return any(tenant.moved_ms for tenant in self.tenants.values())

    def job(self, job_id: str) -> Job | None:
        return self.jobs.get(job_id) or self._look_up(job_id)

    def restore(self, jobs: Iterable[Job]) -> None:
        for job in sorted(jobs, key=lambda each: each.updated_ms):
            self._keep(None, job)

    def apply(self, entry: Entry) -> None:
        event = entry.event
        if isinstance(event.body, Received):
            event.body.require_known_settings()
        tenant = self.tenants[event.tenant]
        if event.tenant_seq != tenant.events:
            raise BrokenHistory(f"event {tenant.events} of the tenant should come next, not {event.tenant_seq}")
        if isinstance(event.body, AccessesLogged):
            tenant.access_chain = tenant.access_chain.after(event, entry.hash)
        else:
            before = self.job(event.job)
            self._keep(before, evolve(before, event, entry.hash))
            self.changed.add(event.job)
        tenant.events += 1
        self.dated_ms = max(self.dated_ms, event.time_ms)
        self.last_command = event.command_offset

    def resume(self) -> None:
        """After a replay. Renewals left no trace, so every lease starts a new term."""
        self.now_ms = self.dated_ms
        for job in list(self.jobs.values()):
            if job.tenant not in self.halted:
                self._leases.grant_all(job, self.now_ms)
                self._record(job.tenant, job.id, job.inputs, follow_up(job), self.last_command)

    def advance(self, time_ms: int, offset: int) -> None:
        """Moves the clock to the broker's timestamp on a command, and ends the leases that have run out."""
        if abs(time_ms - self.now_ms) > SILENCE_MS:
            self._leases.shift(time_ms - self.now_ms)
            self.now_ms = time_ms
        self.now_ms = max(self.now_ms, time_ms)
        while overdue := self._leases.first_overdue(self.now_ms):
            job, lease, reason = self.jobs[overdue[0]], overdue[1], overdue[2]
            expiry = Decision(after_failure(job, lease, reason, self.now_ms), LEDGER, lease)
            # The command at `offset` is not decided yet: a successor must not take it for done.
            self._record(job.tenant, job.id, job.inputs, [expiry], offset - 1)

    def handle(self, command: commands.Command, offset: int) -> None:
        job, body = self.job(command.job), command.body
        if job is not None and job.tenant != command.tenant:
            return
        if isinstance(body, commands.Submit):
            self._submit(job, command, body, offset)
        elif isinstance(body, commands.Derive):
            self._derive(job, command, body, offset)
        elif isinstance(body, AccessesLogged):
            self._bind_accesses(command, body, offset)
        elif job is None or job.tenant in self.halted:
            return
        elif flaw := flaw_in(job, command):
            self.set_aside(command, flaw, offset)
        elif isinstance(body, commands.Renew) and command.lease and job.is_leased_to(command.lease):
            self._leases.renew(job.id, command.lease, self.now_ms)
        elif decisions := decide(job, command, self.now_ms):
            self._record(job.tenant, job.id, job.inputs, decisions, offset)
        else:
            self.repeats[command.kind] += 1
            # A worker starts before it knows that its claim holds, and goes on until it is told otherwise.
            lease = command.lease
            if isinstance(body, commands.Claim | commands.Renew) and lease and not job.is_leased_to(lease):
                self.stops.append(Stop(job=job.id, claim=lease.claim))

    def set_aside(self, command: commands.Command, flaw: Reason, offset: int) -> None:
        """For a command that cannot be decided. A submission is refused, and a worker's report ends its job's work."""
        self.flawed.append((command, flaw))
        job, lease = self.job(command.job), command.lease
        if isinstance(command.body, commands.Submit):
            self._send_receipt(command, command.body, outcome="refused", reason=flaw)
        elif job and lease and job.is_leased_to(lease) and job.tenant not in self.halted:
            self._record(job.tenant, job.id, job.inputs, [Decision(after_flaw(flaw), LEDGER, lease)], offset)

    def answer_again(self, command: commands.Command) -> None:
        """For a command that a predecessor decided, but whose receipt may not have left."""
        if isinstance(submit := command.body, commands.Submit):
            job = self.job(command.job)
            if job is None and submit.request.channel == "http":
                # Its tenant was halted at the time, and the promise still stands.
                self._submit(None, command, submit, self.last_command)
            else:
                self._answer(command, submit, job, new=False)

    def forget_idle(self) -> None:
        """Once the index has them, jobs that want no worker leave memory."""
        for job_id in self.changed:
            if not (self.jobs[job_id].active or self.jobs[job_id].ready_to_seal):
                del self.jobs[job_id]
        self.changed.clear()

    def _submit(self, job: Job | None, command: commands.Command, submit: commands.Submit, offset: int) -> None:
        if flaw := flaw_in_submission(submit):
            self.set_aside(command, flaw, offset)
            return
        tenant, request, policy = self.tenants[command.tenant], submit.request, submit.request.policy.value
        age_ms = tenant.oldest_age_ms(self.now_ms)
        # The api checks the backlog before it answers 202, and a job that it has promised is never turned away.
        full = request.channel == "kafka" and is_full(tenant.backlog, oldest_age_ms=age_ms, policy=policy)
        if job is not None:
            self.repeats[command.kind] += 1
        if (job is not None or not full) and command.tenant not in self.halted:
            self._record(command.tenant, command.job, submit.inputs, decide(job, command, self.now_ms), offset)
        self._answer(command, submit, self.job(command.job), new=job is None)

    def _derive(self, job: Job | None, command: commands.Command, derive: commands.Derive, offset: int) -> None:
        if flaw := flaw_in_submission(derive):
            self.set_aside(command, flaw, offset)
            return
        derive.request.require_known_settings()
        named = derive.request.parent
        if named and command.tenant not in self.halted and may_derive(self.job(named.job), command.tenant, named):
            self._record(command.tenant, command.job, derive.inputs, decide(job, command, self.now_ms), offset)

    def _answer(self, command: commands.Command, submit: commands.Submit, job: Job | None, *, new: bool) -> None:
        answer: dict[str, Any] = {"outcome": "received" if new else "duplicate"}
        if job is None:
            answer = {"outcome": "refused", "reason": Reason.BACKLOG_FULL, "retry_after_s": RETRY_AFTER_S}
        elif job.request.request_sha256 != submit.request.request_sha256:
            answer = {"outcome": "refused", "reason": Reason.IDEMPOTENCY_CONFLICT}
        self._send_receipt(command, submit, **answer)

    def _send_receipt(self, command: commands.Command, submit: commands.Submit, **answer: Any) -> None:
        place = {"intake_partition": submit.intake_partition, "intake_offset": submit.intake_offset}
        self.receipts.append(Receipt(**place, tenant=command.tenant, job=command.job, **answer))

    def _bind_accesses(self, command: commands.Command, batch: AccessesLogged, offset: int) -> None:
        """Only a batch that was made in the knowledge of all before it, so that no entry is bound twice."""
        tenant = self.tenants[command.tenant]
        if command.tenant in self.halted or command.seen_events != tenant.access_chain.batches:
            return
        event = Event(
            tenant=command.tenant,
            job=NO_JOB,
            inputs=(),
            actor=command.actor,
            time_ms=max(self.now_ms, self.dated_ms),
            job_seq=tenant.access_chain.batches,
            previous=tenant.access_chain.last_hash,
            tenant_seq=tenant.events,
            command_offset=offset,
            lease=None,
            body=batch,
        )
        self.apply(entry := self._sign(event))
        self.new_entries.append(entry)

    def _record(
        self, tenant: str, job_id: str, inputs: tuple[str, ...], decisions: list[Decision], offset: int
    ) -> None:
        job = self.job(job_id)
        while decisions:
            decision, *decisions = decisions
            event = Event(
                tenant=tenant,
                job=job_id,
                inputs=inputs,
                actor=decision.actor,
                time_ms=max(self.now_ms, self.dated_ms),
                job_seq=job.events if job else 0,
                previous=job.last_hash if job else None,
                tenant_seq=self.tenants[tenant].events,
                command_offset=offset,
                lease=decision.lease,
                body=decision.change,
            )
            entry = self._sign(event)
            self.apply(entry)
            job = self.jobs[job_id]
            self.new_entries.append(entry)
            self._leases.drop_ended(job)
            if isinstance(event.body, Leased) and event.lease:
                self._leases.grant(job, event.lease, self.now_ms)
            if isinstance(event.body, Cancelled | Rejected):
                self.stops.append(Stop(job=job.id, claim=None))
            decisions = decisions or follow_up(job)

    def _keep(self, before: Job | None, job: Job) -> None:
        tenant = self.tenants[job.tenant]
        tenant.backlog = tenant.backlog.replacing(Backlog.of(before), Backlog.of(job))
        self.jobs[job.id] = job
        tenant.moved_ms.pop(job.id, None)
        if job.active:
            tenant.moved_ms[job.id] = job.updated_ms
