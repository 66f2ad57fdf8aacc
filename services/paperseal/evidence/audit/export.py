"""Audits one tenant's export: a DSSE envelope a line, and last a checkpoint."""

import json
from collections.abc import Iterable
from contextlib import suppress

from paperseal.core.lifecycle.events import AccessesLogged
from paperseal.core.record import digest
from paperseal.errors import TooNew
from paperseal.evidence.audit.auditor import Auditor
from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.dsse import Envelope
from paperseal.evidence.entries import Entry
from paperseal.evidence.keys import Untrusted


def audit_export(lines: Iterable[bytes], auditor: Auditor) -> None:
    tenant, seq, ended = None, -1, False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        position, note = f"line {number}", _checkpoint_in(line)
        ended = note is not None
        try:
            if note is not None:
                checkpoint = Checkpoint.verify(note, auditor.trust)
                tenant = tenant or checkpoint.tenant
                auditor.check_present_root(tenant, checkpoint, position)
            else:
                entry = Entry.verify(Envelope.parse(line), auditor.trust)
                tenant, seq = entry.event.tenant, entry.event.tenant_seq
                auditor.event(entry, position)
        except Untrusted as error:
            seq += 1
            auditor.unverified(error, tenant, None if ended else seq, position)
        except TooNew as error:
            auditor.cannot_read(error, position)
            return
    if tenant:
        auditor.expect_only(tenant)
    if not ended:
        auditor.fault("cut_tail", tenant, "the end", "the export does not end with a checkpoint, so it was cut short")


def _checkpoint_in(line: bytes) -> str | None:
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        if b'"checkpoint"' in line:
            return str(json.loads(line)["checkpoint"])
    return None


def offer_cosigned_in(last_line: bytes, auditor: Auditor) -> None:
    """An export's last line also has the checkpoints that witnesses cosigned. Call it before `audit_export`."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        for note in json.loads(last_line)["witnessed"]:
            auditor.offer_cosigned(str(note), "the last line")


class ExportedBatches:
    """An export of the access log: a batch a line."""

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._unsigned = {digest(line.strip()): number for number, line in enumerate(lines, 1) if line.strip()}

    def has(self, _tenant: str, batch: AccessesLogged) -> bool:
        return self._unsigned.pop(batch.batch_sha256, None) is not None

    def report_unsigned(self, auditor: Auditor) -> None:
        """Call it last."""
        for number in self._unsigned.values():
            auditor.fault(
                "access_log", None, f"line {number} of the access log", "no event of this export signs for it"
            )
