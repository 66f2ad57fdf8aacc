"""How a witness learns a projector's new key: the old key signs for it.

That signature has the form of a note's line, so it can ride on a checkpoint, where other witnesses ignore it.
"""

from datetime import UTC, datetime

from paperseal.core.record import digest
from paperseal.evidence.keys import Signer, Trust, TrustedKey, b64
from paperseal.evidence.notes import decode, signature_lines

NAME = "paperseal/next-key"
# A witness that was away for more rotations than this needs the trust file again.
MOST_KEPT = 20
_HINT, _KEY = slice(0, 4), slice(4, 36)


def succession(deployment: str, old: Signer, new: Signer) -> str:
    hint = bytes.fromhex(new.keyid)[_HINT]
    return f"{NAME} {b64(hint + new.public_bytes + old.sign(_message(deployment, new.public_bytes)))}\n"


def successions_in(key_file: bytes) -> list[str]:
    """They follow the key in its file, oldest first."""
    return [f"{line}\n" for line in key_file.decode(errors="replace").splitlines() if line.startswith(f"{NAME} ")]


def with_successors(trust: Trust, note: str, now_ms: int) -> Trust:
    """Only a key that may sign now can name a successor, so one that is revoked or has ended names none."""
    keys = list(trust.keys)
    for data in (decode(line.split()[2]) for line in signature_lines(note) if line.split()[1] == NAME):
        new, signature = data[_KEY], data[_KEY.stop :]
        able = (key for key in keys if key.role == "projector" and key.in_period(now_ms))
        is_new = all(key.public_bytes != new for key in keys)
        if is_new and any(key.signed(_message(trust.deployment, new), signature) for key in able):
            since = datetime.fromtimestamp(0, UTC)
            keys.append(TrustedKey(keyid=digest(new), public_key=b64(new), role="projector", not_before=since))
    return Trust(deployment=trust.deployment, keys=tuple(keys))


def _message(deployment: str, public_bytes: bytes) -> bytes:
    return f"{NAME}/v1\n{deployment}\n{b64(public_bytes)}\n\n".encode()
