"""Who downloaded or exported what. It is kept apart from content, so that erasing a job leaves it whole.

An access is first a small object of its own. The janitor gathers those into a batch, which is one line of JSON, has
the ledger sign its digest, and then removes them.
"""

import json
import secrets
from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import islice

from pydantic import BaseModel

from paperseal.core.access import Caller
from paperseal.core.lifecycle.events import AccessesLogged
from paperseal.core.record import digest
from paperseal.infra.storage.objects import ObjectStore

BATCHES = "archive/accesses"
MOST_IN_A_BATCH = 2000


class Access(BaseModel):
    time: datetime
    subject: str
    job_id: str | None
    what: str


def record_access(objects: ObjectStore, caller: Caller, job_id: str | None, what: str) -> None:
    """Call it first: what cannot be logged is not served."""
    now = datetime.now(UTC)
    entry = Access(time=now, subject=caller.subject, job_id=job_id, what=what)
    objects.put(
        f"access/{caller.tenant}/{now:%Y-%m-%d/%H%M%S.%f}-{secrets.token_hex(4)}", entry.model_dump_json().encode()
    )


class AccessLog:
    def __init__(self, objects: ObjectStore, tenant: str) -> None:
        self._objects, self._loose, self._batches = objects, f"access/{tenant}", f"{BATCHES}/{tenant}"

    def of_day(self, day: date) -> list[Access]:
        # The loose ones first: one that is gathered meanwhile is then found in its batch.
        found = dict(self._loose_entries(day.isoformat()))
        for each in self._objects.list(f"{self._batches}/{day.isoformat()}"):
            found |= json.loads(self._objects.get(each.key, sha256=each.key.rpartition("/")[2]))
        return [Access.model_validate(found[name]) for name in sorted(found)]

    def gather(self) -> AccessesLogged | None:
        """Stores a batch of loose entries of one day, if there are any."""
        if (first := next(self._objects.list(self._loose), None)) is None:
            return None
        day = first.key.split("/")[2]
        if not (entries := dict(islice(self._loose_entries(day), MOST_IN_A_BATCH))):
            return None
        data = json.dumps(entries, sort_keys=True, separators=(",", ":")).encode()
        batch = AccessesLogged(day=day, entries=len(entries), batch_sha256=digest(data))
        self._objects.put(self._key(batch), data)
        return batch

    def read(self, batch: AccessesLogged) -> bytes | None:
        return self._objects.get_if_present(self._key(batch))

    def read_if_whole(self, batch: AccessesLogged) -> bytes | None:
        data = self.read(batch)
        return data if data and digest(data) == batch.batch_sha256 else None

    def remove_loose(self, batch: AccessesLogged) -> None:
        """Call it once the batch is signed. Nothing is removed for a batch that is not as it was signed."""
        if data := self.read_if_whole(batch):
            for name in json.loads(data):
                self._objects.delete(f"{self._loose}/{batch.day}/{name}")

    def _key(self, batch: AccessesLogged) -> str:
        return f"{self._batches}/{batch.day}/{batch.batch_sha256}"

    def _loose_entries(self, day: str) -> Iterator[tuple[str, object]]:
        for each in self._objects.list(f"{self._loose}/{day}"):
            if (data := self._objects.get_if_present(each.key)) is not None:
                yield each.key.rpartition("/")[2], _entry(data, day)


def _entry(data: bytes, day: str) -> object:
    """A damaged entry is signed as such, so that it holds up none of the others."""
    try:
        access = Access.model_validate_json(data)
    except ValueError:
        access = Access(time=datetime.fromisoformat(f"{day}T00:00Z"), subject="", job_id=None, what="damaged-entry")
    return access.model_dump(mode="json")
