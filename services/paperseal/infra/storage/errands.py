"""A file that the api needs parsed at once, outside any job. It leaves it here for a worker, and waits.

The file and the answer are kept as a job's content is, under the errand's id, and their keys are destroyed afterwards.
"""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from paperseal.core.forms.definition import Blank, FormDefinition
from paperseal.core.forms.output import FormCopy
from paperseal.core.record import Record
from paperseal.infra.storage.content import KINDS, ContentStore, JobContent
from paperseal.infra.storage.objects import ObjectStore

DEADLINE_S = 240
_ASKED, _TAKEN = "errands/asked", "errands/taken"
# Changes with each errand. Workers watch it, since a listing costs a bucket's owner ten times as much as a read.
_BELL = "errands/bell"
FILE, TEMPLATE, _ANSWER = "file", "template", "answer"


class Request(Record):
    max_pixels: int
    # The form as which to read the file. Without one, the file is a blank to prepare.
    form: FormDefinition | None = None


class Answer(Record):
    # Through no fault of the file's, so it may be asked for again.
    failed: bool = False
    # Why the file cannot be used.
    problem: str | None = None
    # Its template and its pictures lie beside the answer.
    blank: Blank | None = None
    copies: tuple[FormCopy, ...] = ()


@dataclass(frozen=True)
class Errand:
    store: ContentStore
    tenant: str
    id: str

    @classmethod
    def new(cls, store: ContentStore, tenant: str) -> Self:
        return cls(store, tenant, secrets.token_hex(16))

    @classmethod
    def listed(cls, store: ContentStore, *, asked_before_ms: int = 2**62) -> Iterator[Self]:
        for each in sorted(store.objects.list(_ASKED), key=lambda each: each.modified_ms):
            if each.modified_ms < asked_before_ms:
                yield cls(store, *each.key.split("/")[-2:])

    @cached_property
    def content(self) -> JobContent:
        return self.store.of(self.tenant, self.id)

    def ask(self, request: Request, file: bytes) -> None:
        """The note comes first, so that the janitor finds whatever a crash leaves."""
        self.store.objects.put(self._note(_ASKED), request.model_dump_json().encode())
        self.content.put_named("originals", FILE, file)
        self.store.objects.put(_BELL, self.id.encode())

    def take(self) -> Request | None:
        """None if another worker has it, or if its file is yet to come."""
        objects, claim = self.store.objects, secrets.token_bytes(16)
        if not self.content.has("originals", FILE) or objects.put_if_absent(self._note(_TAKEN), claim) != claim:
            return None
        if asked := objects.get_if_present(self._note(_ASKED)):
            return Request.model_validate_json(asked)
        objects.delete(self._note(_TAKEN))
        return None

    def is_taken(self) -> bool:
        return self.store.objects.exists(self._note(_TAKEN))

    def give(self, answer: Answer) -> None:
        self.content.put_named("results", _ANSWER, answer.model_dump_json(exclude_unset=True).encode())

    def answer(self) -> Answer | None:
        found = self.content.get_if_present("results", _ANSWER)
        return Answer.model_validate_json(found) if found else None

    def remove(self) -> None:
        self.content.remove_for_good(KINDS)
        for folder in (_TAKEN, _ASKED):
            self.store.objects.delete(self._note(folder))

    def _note(self, folder: str) -> str:
        return f"{folder}/{self.tenant}/{self.id}"


def last_errand(objects: ObjectStore) -> bytes | None:
    return objects.get_if_present(_BELL)
