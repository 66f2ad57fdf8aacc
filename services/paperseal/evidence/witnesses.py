"""Who else has seen a log: a list of witnesses, their cosignatures, and the request of C2SP's tlog-witness."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from paperseal.core.record import Record
from paperseal.evidence.keys import Untrusted, b64
from paperseal.evidence.notes import TIMESTAMPED, NoteKey, decode, signature_lines

_REQUEST = re.compile(r"old (0|[1-9][0-9]{0,18})\n((?:\S+\n){0,63})\n(.*)", re.DOTALL)
# The year 9000 or so.
_LATEST_S = 222 * 10**9


@dataclass(frozen=True)
class Cosignature:
    witness: str
    # By the witness's own clock.
    time_ms: int


class Witness(Record):
    key: str
    # Where the projector reaches it. An auditor needs none.
    url: Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")] | None = None

    @field_validator("key")
    @classmethod
    def _cosigns(cls, key: str) -> str:
        if (parsed := NoteKey.parse(key)).kind != TIMESTAMPED:
            raise ValueError(f"{parsed.name} is a log's key. Ask the witness for its own")
        return str(parsed)

    @cached_property
    def note_key(self) -> NoteKey:
        return NoteKey.parse(self.key)


class Witnesses(Record):
    witness: Annotated[tuple[Witness, ...], Field(max_length=32)] = ()
    # How many must have cosigned. Unless it is given, all.
    threshold: Annotated[int, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if len({each.note_key.public_bytes for each in self.witness}) < len(self.witness):
            raise ValueError("it lists one key twice, and a witness counts only once")
        if self.needed > len(self.witness):
            raise ValueError(f"the threshold is {self.needed}, but it lists {len(self.witness)} witness(es)")
        return self

    @property
    def needed(self) -> int:
        return self.threshold or len(self.witness)

    def cosignatures(self, note: str) -> tuple[Cosignature, ...]:
        """Raises Untrusted if a line in the name of one of them is false."""
        times = [(each.note_key.name, each.note_key.signed_at(note)) for each in self.witness]
        if any(seconds and seconds > _LATEST_S for _, seconds in times):
            raise Untrusted("altered", "a witness has given it an impossible date")
        return tuple(Cosignature(name, seconds * 1000) for name, seconds in times if seconds is not None)

    def shortfall(self, found: Sequence[Cosignature]) -> str | None:
        if len(found) >= self.needed:
            return None
        absent = sorted({each.note_key.name for each in self.witness} - {each.witness for each in found})
        return (
            f"{len(found)} of your witnesses cosigned it, and you ask for {self.needed}. Missing: {', '.join(absent)}"
        )


def other_signers(note: str) -> tuple[str, ...]:
    """The names on a checkpoint besides its log's. Anyone can write such a line, so they prove nothing."""
    names = (line.split()[1] for line in signature_lines(note))
    return tuple(dict.fromkeys(name for name in names if name != note.partition("\n")[0]))


def format_request(old_size: int, proof: Sequence[bytes], note: str) -> bytes:
    return (f"old {old_size}\n" + "".join(f"{b64(each)}\n" for each in proof) + f"\n{note}").encode()


def parse_request(body: bytes) -> tuple[int, list[bytes], str]:
    if not (match := _REQUEST.fullmatch(body.decode(errors="replace"))):
        raise Untrusted("altered", "it is not a request of tlog-witness")
    return int(match[1]), [decode(line) for line in match[2].split()], match[3]
