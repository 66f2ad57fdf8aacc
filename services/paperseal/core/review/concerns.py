"""What exactly sent a job to review, where its reason alone does not say."""

from paperseal.core.reasons import AnyReason
from paperseal.core.record import Record


class Concern(Record):
    """It may name a file or a field, so it is content: it is stored with the draft, and never in an event."""

    reason: AnyReason
    # A whole sentence.
    detail: str
    # The page to look at, among all the job's pages and counted from 0.
    page: int | None = None

    def in_words(self) -> str:
        return self.detail if self.page is None else f"Page {self.page + 1}: {self.detail}"
