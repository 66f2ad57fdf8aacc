"""What a witness makes of a checkpoint, given the last one that it cosigned for that log."""

from collections.abc import Sequence
from enum import Enum

from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.merkle import proves_consistency


class Verdict(Enum):
    """Each value has the status that tlog-witness gives it."""

    COSIGN = 200, "it extends the log"
    MALFORMED = 400, "the old size is above the checkpoint's"
    WRONG_OLD_SIZE = 409, "the old size is not the witness's"
    SHRANK = 409, "the log is shorter than it was"
    FORKED = 422, "the log does not begin with the events that were cosigned"


def judge(held: Checkpoint, old_size: int, proof: Sequence[bytes], new: Checkpoint) -> Verdict:
    if old_size > new.size:
        return Verdict.MALFORMED
    # Only one that is dated later shows a fault. Any other may be a true one that comes late, or is sent again.
    if new.size < held.size and new.time_ms > held.time_ms:
        return Verdict.SHRANK
    if old_size != held.size:
        return Verdict.WRONG_OLD_SIZE
    return Verdict.COSIGN if proves_consistency(held.size, held.root, new.size, new.root, proof) else Verdict.FORKED
