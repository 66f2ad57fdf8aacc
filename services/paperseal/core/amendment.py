"""What an amendment takes over from its parent."""

from typing import Self

from paperseal.core.lifecycle.events import Document
from paperseal.core.lifecycle.job import Job
from paperseal.core.plan import Plan, TurnedPage
from paperseal.core.record import Digest, Record


class Inheritance(Record):
    """The api stores it with the amendment, because workers read no view."""

    documents: tuple[Document, ...]
    originals: tuple[Digest, ...]
    results: tuple[Digest, ...]
    plan: Plan
    corrections_sha256: Digest | None
    turned: tuple[TurnedPage, ...]

    @classmethod
    def of(cls, parent: Job) -> Self:
        assert parent.plan
        return cls(
            documents=parent.documents,
            originals=(*parent.originals, *filter(None, [parent.request.details_sha256])),
            results=tuple(sha256 for _, sha256 in sorted(parent.results.items())),
            plan=parent.plan,
            corrections_sha256=parent.approval.corrections_sha256 if parent.approval else None,
            turned=parent.approval.turned if parent.approval else (),
        )
