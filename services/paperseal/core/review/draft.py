"""What a reviewer is shown, and the digest to which a decision is bound."""

from collections.abc import Sequence
from typing import Any

from paperseal.core.pages import Box, Confidence, Page
from paperseal.core.plan import Plan
from paperseal.core.record import Digest, Record, canonical, digest
from paperseal.core.review.concerns import Concern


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


class Previews(Record):
    pages: tuple[Preview, ...]
    concerns: tuple[Concern, ...] = ()


def doubtful_words(page: Page) -> dict[int, int]:
    return {place: word.confidence for place, word in enumerate(page.words) if word.doubtful}


def draft_digest(inputs: Sequence[str], results: Sequence[str], previews_sha256: str, plan: Plan) -> str:
    shown: Any = {"inputs": list(inputs), "results": list(results), "previews": previews_sha256}
    return digest(canonical(shown | {"plan": plan.model_dump(mode="json")}))
