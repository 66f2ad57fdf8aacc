"""The checkpoints that witnesses have cosigned. For each set of witnesses, only the latest is kept."""

from paperseal.core.record import digest
from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.keys import Untrusted
from paperseal.evidence.notes import signature_lines
from paperseal.evidence.witnesses import other_signers
from paperseal.infra.storage.objects import ObjectStore


def put_cosigned(objects: ObjectStore, tenant: str, note: str) -> None:
    objects.put(f"witnessed/{tenant}/{digest(' '.join(sorted(other_signers(note))).encode())}", note.encode())


def cosigned(objects: ObjectStore, tenant: str, *, sizes: range = range(2**63 - 1)) -> list[str]:
    """Those of these sizes. The one with the most cosignatures comes first, and among equals the largest."""
    notes = [objects.get(each.key).decode(errors="replace") for each in objects.list(f"witnessed/{tenant}")]
    ranked = ((len(signature_lines(note)), size_of(note), note) for note in notes)
    return [note for _, size, note in sorted(ranked, reverse=True) if size in sizes]


def size_of(note: str) -> int:
    """-1 for a damaged note, so that it stops no download."""
    try:
        return Checkpoint.parse(note).size
    except Untrusted:
        return -1
