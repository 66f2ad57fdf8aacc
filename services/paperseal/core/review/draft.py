"""What a reviewer is shown, and the digest to which a decision is bound."""

from collections.abc import Sequence
from typing import Any

from paperseal.core.pages import Box, Confidence, Page
from paperseal.core.plan import Plan
from paperseal.core.record import Digest, Record, canonical, digest
from paperseal.core.review.concerns import Concern
from paperseal.core.review.fields import lies_in, reading_of


class FieldCheck(Record):
    """A field of a form that a reviewer is asked to look at. Its value is with the page's words."""

    name: str
    label: str
    # The rule that it breaks. Without one, it was hard to read.
    problem: str | None


class Preview(Record):
    """One page at a glance, so that a long job can be surveyed without loading its words."""

    input: int
    index: int
    # None if the page could not be drawn.
    picture_sha256: Digest | None
    confidence: Confidence
    doubtful: bool
    # The confidence of each doubtful word, by the word's place on the page.
    doubtful_words: dict[int, Confidence]
    unread_regions: tuple[Box, ...] = ()
    # Each stands for the doubtful words and the unread ink in it, which are not listed beside it.
    fields: tuple[FieldCheck, ...] = ()


class Previews(Record):
    pages: tuple[Preview, ...]
    concerns: tuple[Concern, ...] = ()


def doubtful_words(page: Page, checks: Sequence[FieldCheck] = ()) -> dict[int, int]:
    names = {check.name for check in checks}
    return {
        place: word.confidence for place, word in enumerate(page.words) if word.doubtful and word.field not in names
    }


def unread_regions(page: Page, checks: Sequence[FieldCheck]) -> tuple[Box, ...]:
    """Those that reach beyond the fields that are checked."""
    fields = [reading.box for check in checks if (reading := reading_of(page, check.name))]
    return tuple(box for box in page.unread_regions if not any(lies_in(box, field) for field in fields))


def draft_digest(inputs: Sequence[str], results: Sequence[str], previews_sha256: str, plan: Plan) -> str:
    shown: Any = {"inputs": list(inputs), "results": list(results), "previews": previews_sha256}
    return digest(canonical(shown | {"plan": plan.model_dump(mode="json")}))
