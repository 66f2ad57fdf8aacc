"""C2SP signed notes: a text, an empty line, and a line for each signature."""

import base64
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from paperseal.evidence.keys import Signer, Untrusted, b64

PLAIN, TIMESTAMPED = b"\x01", b"\x04"
_KEY_BYTES = 32


@dataclass(frozen=True)
class NoteKey:
    name: str
    kind: bytes
    public_bytes: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        """From the form that `str` gives, which the specification calls a verifier key."""
        try:
            name, hint, encoded = text.strip().split("+", 2)
            data = base64.b64decode(encoded, validate=True)
        except ValueError:
            raise ValueError("a key looks like NAME+1a2b3c4d+BASE64") from None
        key = cls(name, data[:1], data[1:])
        if key.kind not in (PLAIN, TIMESTAMPED):
            raise ValueError(f"the key of {name} is not an Ed25519 key, the only kind that paperseal knows")
        if len(key.public_bytes) != _KEY_BYTES or key.hint.hex() != hint.lower():
            raise ValueError(f"the key of {name} was changed or cut short. Copy it again")
        return key

    def __str__(self) -> str:
        return f"{self.name}+{self.hint.hex()}+{b64(self.kind + self.public_bytes)}"

    @property
    def hint(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + self.kind + self.public_bytes).digest()[:4]

    def line_in(self, note: str) -> str | None:
        """The line that claims to be this key's."""
        named = (line for line in signature_lines(note) if line.split()[1] == self.name)
        return next((line for line in named if decode(line.split()[2]).startswith(self.hint)), None)

    def signed_at(self, note: str) -> int | None:
        """The seconds that its line gives, which are 0 in a plain one. None if it has no line."""
        if (line := self.line_in(note)) is None:
            return None
        signature, seconds, text = decode(line.split()[2])[4:], 0, text_of(note)
        if self.kind == TIMESTAMPED:
            signature, seconds = signature[8:], int.from_bytes(signature[:8])
            text = _cosigned(seconds, text)
        try:
            Ed25519PublicKey.from_public_bytes(self.public_bytes).verify(signature, text.encode())
        except InvalidSignature:
            raise Untrusted("altered", f"it was altered: the signature of {self.name} does not match") from None
        return seconds


def plain_line(name: str, signer: Signer, text: str) -> str:
    return f"— {name} {b64(NoteKey(name, PLAIN, signer.public_bytes).hint + signer.sign(text.encode()))}\n"


def timestamped_line(name: str, signer: Signer, text: str, seconds: int) -> str:
    hint = NoteKey(name, TIMESTAMPED, signer.public_bytes).hint
    return f"— {name} {b64(hint + seconds.to_bytes(8) + signer.sign(_cosigned(seconds, text).encode()))}\n"


def text_of(note: str) -> str:
    return note.partition("\n\n")[0] + "\n"


def signature_lines(note: str) -> list[str]:
    return [f"{line}\n" for line in note.partition("\n\n")[2].split("\n") if len(line.split()) == 3]


def decode(text: str) -> bytes:
    try:
        if b64(data := base64.b64decode(text)) == text:
            return data
    except ValueError:
        pass
    raise Untrusted("altered", "it was altered: a line is not base64")


def _cosigned(seconds: int, text: str) -> str:
    return f"cosignature/v1\ntime {seconds}\n{text}"
