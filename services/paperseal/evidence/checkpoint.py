"""C2SP checkpoints and tlog-proofs.

A checkpoint has no time of its own, so the log adds a second line: its own timestamped cosignature.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from paperseal.evidence.keys import Signer, Trust, Untrusted, b64, require_authority
from paperseal.evidence.merkle import Nodes, subtree_root
from paperseal.evidence.notes import PLAIN, TIMESTAMPED, NoteKey, decode, plain_line, timestamped_line

_PROOF_HEADER = "c2sp.org/tlog-proof@v1"
_NOTE = re.compile(r"([!-~]+)\n(0|[1-9][0-9]{0,18})\n([!-~]+)\n\n(?:— \S+ [!-~]+\n){1,100}")
_PROOF = re.compile(re.escape(_PROOF_HEADER) + r"\nindex (0|[1-9][0-9]{0,18})\n((?:\S+\n){0,64})\n(.*)", re.DOTALL)


def origin_of(trust: Trust, tenant: str) -> str:
    return f"{trust.deployment}/{tenant}"


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes
    time_ms: int

    @property
    def tenant(self) -> str:
        return self.origin.rpartition("/")[2]

    def is_extended_by(self, size: int, nodes: Nodes) -> bool:
        """Whether a tree of this size begins with the very events that the checkpoint covers."""
        return size >= self.size and (self.size == 0 or subtree_root(0, self.size, nodes) == self.root)

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{b64(self.root)}\n"

    def sign(self, signer: Signer) -> str:
        dated = timestamped_line(self.origin, signer, self.text, self.time_ms // 1000)
        return f"{self.text}\n{plain_line(self.origin, signer, self.text)}{dated}"

    @classmethod
    def parse(cls, note: str) -> Self:
        """What a note says, on nobody's authority and so with no time."""
        if not (match := _NOTE.fullmatch(note)):
            raise Untrusted("altered", "it was altered: it is not a checkpoint")
        return cls(match[1], int(match[2]), decode(match[3]), 0)

    @classmethod
    def verify(cls, note: str, trust: Trust) -> Self:
        """Lines from other keys, such as a witness's, are ignored."""
        said = cls.parse(note)
        for key in trust.keys:
            plain, dated = (
                NoteKey(said.origin, kind, key.public_bytes).signed_at(note) for kind in (PLAIN, TIMESTAMPED)
            )
            if plain is None and dated is None:
                continue
            if plain is None or dated is None:
                raise Untrusted("altered", "it was altered: one of its two signatures is missing")
            require_authority(key, "projector", dated * 1000)
            return replace(said, time_ms=dated * 1000)
        raise Untrusted("unknown_key", "it is signed by an unknown key, one that is not in the trust file")


def note_in(kept: str) -> str:
    """The checkpoint in a kept file or a proof. Editors, e-mail and shells change its line ends and its dashes."""
    text = "".join(f"{line.strip()}\n" for line in kept.strip().splitlines())
    if text.startswith(_PROOF_HEADER):
        text = parse_proof(text)[2]
    return re.sub(r"(?m)^\S+ (?=\S+ \S+$)", "— ", text)


def format_proof(index: int, hashes: Sequence[bytes], note: str) -> str:
    return f"{_PROOF_HEADER}\nindex {index}\n" + "".join(f"{b64(each)}\n" for each in hashes) + f"\n{note}"


def parse_proof(text: str) -> tuple[int, list[bytes], str]:
    if not (match := _PROOF.fullmatch(text)):
        raise Untrusted("altered", "it was altered: it is not a tlog-proof")
    return int(match[1]), [decode(line) for line in match[2].split()], match[3]
