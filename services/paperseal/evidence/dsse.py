"""DSSE 1.0.2 envelopes with one Ed25519 signature."""

import base64
import json
from dataclasses import dataclass
from typing import Self

from paperseal.core.record import digest
from paperseal.evidence.keys import Signer, Trust, TrustedKey, Untrusted, b64


@dataclass(frozen=True)
class Envelope:
    payload_type: str
    payload: bytes
    keyid: str
    sig: bytes

    @classmethod
    def sign(cls, payload_type: str, payload: bytes, signer: Signer) -> Self:
        return cls(payload_type, payload, signer.keyid, signer.sign(signed_bytes(payload_type, payload)))

    @classmethod
    def parse(cls, data: bytes) -> Self:
        try:
            fields = json.loads(data)
            (signature,) = fields["signatures"]
            payload, sig = base64.b64decode(fields["payload"]), base64.b64decode(signature["sig"])
            envelope = cls(str(fields["payloadType"]), payload, str(signature["keyid"]), sig)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise Untrusted("altered", "it was altered: it is not a DSSE envelope") from None
        # Base64 has slack bits, so comparing the values alone would let some changed bytes pass.
        if fields != envelope._fields():
            raise Untrusted("altered", "it was altered: the envelope is not as it was written")
        return envelope

    @property
    def sha256(self) -> str:
        return digest(self.payload)

    def dumps(self) -> bytes:
        return json.dumps(self._fields(), separators=(",", ":")).encode()

    def signer(self, trust: Trust, payload_type: str) -> TrustedKey:
        key = trust.signer_of(signed_bytes(self.payload_type, self.payload), self.keyid, self.sig)
        if self.payload_type != payload_type:
            raise Untrusted("altered", f"it was altered: its type is not {payload_type}")
        return key

    def _fields(self) -> dict[str, object]:
        signatures = [{"keyid": self.keyid, "sig": b64(self.sig)}]
        return {"payload": b64(self.payload), "payloadType": self.payload_type, "signatures": signatures}


def signed_bytes(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode(errors="replace")
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)
