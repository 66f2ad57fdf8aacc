"""The base of every value that is stored or sent, and the constrained strings that such values hold."""

from hashlib import sha256
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
JobId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
TenantId = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,62}$")]
# A person or a process. Narrow on purpose: actors are written to Kafka, which holds no free text.
Actor = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9@._+:|-]{0,127}$")]


class Record(BaseModel):
    # A validation error may be logged, so it must not quote the value.
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, defer_build=True)


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()
