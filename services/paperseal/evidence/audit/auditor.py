"""Checks a stream of events whose signatures have verified.

1. Each tenant's events are numbered with no gap and no repeat, and their times never run backwards.
2. Each job's events chain, and its states come in a legal order.
3. Each manifest, built again from the events, has the recorded digest and a projector's signature.
4. The tenant's Merkle tree passes through every checkpoint that was given.
5. The batches of the access log chain too, and each is as it was signed.
6. If the auditor names witnesses, enough of them have cosigned a checkpoint that the tree passes through.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from paperseal.core.lifecycle.access_chain import AccessChain
from paperseal.core.lifecycle.events import AccessesLogged, Closed, ManifestSignature, Published
from paperseal.core.lifecycle.evolve import BrokenHistory, evolve
from paperseal.core.lifecycle.job import Job
from paperseal.errors import TooNew
from paperseal.evidence.audit.report import Finding, Report, TenantReport
from paperseal.evidence.audit.spill_store import SpillStore
from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.entries import Entry
from paperseal.evidence.keys import Trust, Untrusted, require_authority
from paperseal.evidence.manifest import MANIFEST_TYPE, recorded_envelope, statement
from paperseal.evidence.merkle import Frontier
from paperseal.evidence.witnesses import Witnesses

MAX_FINDINGS = 1000

# Whether a tenant's batch of the access log is at hand, as it was signed.
HasBatch = Callable[[str, AccessesLogged], bool]


@dataclass
class _Log:
    report: TenantReport = field(default_factory=TenantReport)
    tree: Frontier = field(default_factory=Frontier)
    next_seq: int = 0
    time_ms: int = 0
    faulty: bool = False
    access_chain: AccessChain = field(default_factory=AccessChain)
    last_position: str = "the start"
    # For each size that a kept checkpoint names: the tree's root there, and where the stream was.
    roots: dict[int, tuple[bytes, str]] = field(default_factory=lambda: {0: (Frontier().root, "the start")})


class Auditor:
    def __init__(
        self,
        trust: Trust,
        kept: Sequence[Checkpoint] = (),
        *,
        witnesses: Witnesses | None = None,
        has_batch: HasBatch | None = None,
    ) -> None:
        self.trust = trust
        self._kept, self._witnesses, self._has_batch = kept, witnesses, has_batch
        self._cosigned: list[tuple[Checkpoint, str]] = []
        self._wanted = {(each.tenant, each.size) for each in kept}
        self._logs: defaultdict[str, _Log] = defaultdict(_Log)
        self._open: dict[str, tuple[Job, list[Entry]]] = {}
        # Jobs that already have a finding. Their later events would only repeat it.
        self._damaged: set[str] = set()
        self._spilled = SpillStore()
        self._report = Report()

    def offer_cosigned(self, note: str, position: str) -> None:
        """A checkpoint that may bear witnesses' signatures. Give it before the events that it covers."""
        try:
            checkpoint = Checkpoint.verify(note, self.trust)
            if self._witnesses and self._witnesses.cosignatures(note):
                self._cosigned.append((checkpoint, note))
                self._wanted.add((checkpoint.tenant, checkpoint.size))
        except Untrusted as error:
            self.fault(error.code, None, position, f"a cosigned checkpoint: {error}")

    def fault(self, code: str, tenant: str | None, position: str, message: str) -> None:
        if tenant:
            self._logs[tenant].faulty = True
        if len(self._report.findings) < MAX_FINDINGS:
            self._report.findings.append(Finding(code=code, tenant=tenant, position=position, message=message))
        else:
            self._report.findings_left_out += 1

    def unverified(self, error: Untrusted, tenant: str | None, seq: int | None, position: str) -> None:
        """A record that claims to be event `seq`. It keeps its place, so that it is not also reported as a gap."""
        self.fault(error.code, tenant, position, f"{'the record' if seq is None else f'event {seq}'}: {error}")
        if tenant and seq == self._logs[tenant].next_seq:
            self._logs[tenant].next_seq += 1

    def cannot_read(self, error: TooNew, position: str) -> None:
        """Ends the audit: whatever follows would look like a gap, and be a false alarm."""
        self._report.too_new = f"{position}: {error}"

    def has_seen(self, tenant: str, seq: int) -> bool:
        return self._spilled.hash(tenant, seq) is not None

    def event(self, entry: Entry, position: str) -> None:
        if not self._in_sequence(entry, position):  # 1
            return
        if isinstance(entry.event.body, AccessesLogged):
            self._check_batch(entry, entry.event.body, position)  # 5
        elif entry.event.job not in self._damaged:
            self._fold(entry, position)  # 2, 3

    def check_present_root(self, tenant: str, checkpoint: Checkpoint, position: str) -> None:
        """For the checkpoint at the end of an export. It came with the events, so it says nothing of completeness."""
        tree = self._logs[tenant].tree
        if (tree.size, tree.root) != (checkpoint.size, checkpoint.root):
            message = f"its {tree.size} events are not the {checkpoint.size} that its own checkpoint covers"
            self.fault("export_mismatch", tenant, position, message)

    def expect_only(self, tenant: str) -> None:
        """An export has one tenant, so it can be held to no other's checkpoint."""
        for other in sorted({each.tenant for each in self._kept} - {tenant}):
            message = f"it is of tenant {other} and the export is of {tenant}, so nothing was checked against it"
            self.fault("wrong_tenant", None, "a kept checkpoint", message)
        self._kept = [each for each in self._kept if each.tenant == tenant]
        self._cosigned = [each for each in self._cosigned if each[0].tenant == tenant]

    def finish(self) -> Report:
        matched = [] if self._report.too_new else list(filter(self._passes_through, self._kept))  # 4
        for checkpoint in sorted(matched, key=lambda each: (each.size, each.time_ms)):
            if not (log := self._logs[checkpoint.tenant]).faulty:
                log.report.complete_through, log.report.complete_as_of_ms = checkpoint.size, checkpoint.time_ms
        if self._witnesses and not self._report.too_new:
            for tenant in sorted({*self._logs, *(checkpoint.tenant for checkpoint, _ in self._cosigned)}):
                self._check_witnessed(tenant, self._witnesses)  # 6
        self._spilled.close()
        self._report.tenants = {name: log.report for name, log in self._logs.items()}
        return self._report

    def _in_sequence(self, entry: Entry, position: str) -> bool:
        event = entry.event
        log, seq = self._logs[event.tenant], event.tenant_seq
        if seq < log.next_seq:
            known = self._spilled.hash(event.tenant, seq)
            if known in (None, entry.hash):
                self.fault("reused_key", event.tenant, position, f"event {seq} comes a second time, or out of order")
            else:
                self.fault("two_histories", event.tenant, position, f"event {seq} was signed in two versions")
            return False
        if seq > log.next_seq:
            self.fault("events_missing", event.tenant, position, f"events {log.next_seq} to {seq - 1} were removed")
        if event.time_ms < log.time_ms:
            self.fault("backdated", event.tenant, position, f"event {seq} is dated before the one that it follows")
        log.next_seq, log.time_ms, log.last_position = seq + 1, event.time_ms, position
        log.report.events += 1
        log.tree.append(entry.envelope.payload)
        self._spilled.put_hash(event.tenant, seq, entry.hash)
        if (event.tenant, log.tree.size) in self._wanted:
            log.roots[log.tree.size] = (log.tree.root, position)
        return True

    def _fold(self, entry: Entry, position: str) -> None:
        event, report = entry.event, self._logs[entry.event.tenant].report
        before, history = self._open.pop(event.job) if event.job in self._open else (self._spilled.job(event.job), [])
        try:
            job = evolve(before, event, entry.hash)
            history.append(entry)
            if isinstance(event.body, Published | Closed):
                self._check_manifest(job, history, event.body.signature, event.time_ms)
                report.manifests += 1
        except (BrokenHistory, Untrusted) as error:
            code, what = (error.code, "its manifest: ") if isinstance(error, Untrusted) else ("broken_chain", "")
            self.fault(code, event.tenant, position, f"job {event.job}: {what}{error}")
            self._damaged.add(event.job)
            return
        report.jobs += before is None
        if job.manifest_sha256:
            self._spilled.put_job(job)
        else:
            self._open[job.id] = (job, history)

    def _check_batch(self, entry: Entry, batch: AccessesLogged, position: str) -> None:
        tenant, log = entry.event.tenant, self._logs[entry.event.tenant]
        try:
            log.access_chain = log.access_chain.after(entry.event, entry.hash)
        except BrokenHistory as error:
            self.fault("broken_chain", tenant, position, str(error))
            log.access_chain = AccessChain(batches=entry.event.job_seq + 1, last_hash=entry.hash)
        log.report.accesses += batch.entries
        log.report.accesses_checked = self._has_batch is not None
        if self._has_batch and not self._has_batch(tenant, batch):
            what = f"a batch of {batch.entries} entries of the access log for {batch.day} was removed or changed"
            self.fault("access_log", tenant, position, what)

    def _check_witnessed(self, tenant: str, witnesses: Witnesses) -> None:
        ours = sorted((each for each in self._cosigned if each[0].tenant == tenant), key=lambda each: each[0].size)
        passed = [(each.size, witnesses.cosignatures(note)) for each, note in ours if self._passes_through(each)]
        log = self._logs[tenant]
        # An empty log is the start of every history, so a cosignature on it vouches for none.
        if enough := [each for each in passed if not witnesses.shortfall(each[1]) and (each[0] or not log.tree.size)]:
            log.report.witnessed_through, cosignatures = enough[-1]
            log.report.witnessed_ms = {each.witness: each.time_ms for each in cosignatures}
        elif log.tree.size and not log.faulty:
            most = max((found for size, found in passed if size), key=len, default=())
            self.fault("not_witnessed", tenant, "the log", str(witnesses.shortfall(most)))

    def _check_manifest(self, job: Job, history: list[Entry], signature: ManifestSignature, time_ms: int) -> None:
        manifest = recorded_envelope(statement(job, history), signature)
        if manifest.sha256 != signature.manifest_sha256:
            raise Untrusted("altered", "it does not follow from the job's events")
        require_authority(manifest.signer(self.trust, MANIFEST_TYPE), "projector", time_ms)

    def _passes_through(self, kept: Checkpoint) -> bool:
        log = self._logs[kept.tenant]
        if kept.size not in log.roots:
            message = f"only {log.tree.size} events are here, but a checkpoint covers {kept.size}"
            self.fault("cut_tail", kept.tenant, f"after {log.last_position}", message)
            return False
        root, position = log.roots[kept.size]
        if root != kept.root:
            message = f"the first {kept.size} events are not those that a checkpoint covers"
            self.fault("two_histories", kept.tenant, f"up to {position}", message)
        return root == kept.root
