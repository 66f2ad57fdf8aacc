"""A review as clients see it, and the decisions that they send."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, Field

from paperseal.core.plan import Plan, places_in
from paperseal.core.record import Digest, Record, Sent
from paperseal.core.review.arrangement import Arrangement
from paperseal.core.review.concerns import Concern
from paperseal.core.review.corrections import Correction, CorrectionList
from paperseal.core.review.draft import Preview, Previews


class ReviewPage(Preview):
    # The output, counted from 1, that the page goes into; or else why it goes into none.
    output: int | None
    set_aside: str | None

    @property
    def holds_doubts(self) -> bool:
        return bool(self.doubtful_words or self.unread_regions or self.fields)


class Review(BaseModel):
    job_id: str
    draft_sha256: str
    pages: list[ReviewPage]
    # The draft's, or the reviewer's once they have approved. None from a server of 0.1.0.
    plan: Arrangement | None = None
    concerns: tuple[Concern, ...] = ()
    reviewer: str | None
    reviewed: datetime | None
    corrections: tuple[Correction, ...]
    note: str | None

    def arranged(self, plan: Arrangement) -> Self:
        """As it would be with another plan."""
        outputs = {page: number for number, document in enumerate(plan.documents, 1) for page in document}
        pages = [page.model_copy(update={"output": outputs.get(at)}) for at, page in enumerate(self.pages)]
        return self.model_copy(update={"pages": pages, "plan": plan})


class Approval(Sent):
    draft_sha256: Digest
    corrections: CorrectionList = ()
    # In place of the draft's.
    plan: Arrangement | None = None


class Rejection(Sent):
    draft_sha256: Digest
    note: Annotated[str, Field(min_length=1, max_length=2000, pattern=r"\S")]


class Note(Record):
    """Why a reviewer rejected a job, as it is stored."""

    note: str
    salt: str


def review_pages(previews: Previews, plan: Plan) -> list[ReviewPage]:
    outputs = {place: number for number, output in enumerate(plan.outputs, 1) for place in places_in(output.runs)}
    aside = {(each.input, each.page): each.why for each in plan.set_aside}
    return [
        ReviewPage(**dict(page), output=outputs.get(place := (page.input, page.index)), set_aside=aside.get(place))
        for page in previews.pages
    ]
