"""A reviewer's version of the text. It is stored beside the machine's, which never changes."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, model_validator

from paperseal.core.pages import Page, Word
from paperseal.core.record import Record

Fraction = Annotated[float, Field(ge=0, le=1)]


class Correction(Record):
    """Replaces the word at `word` (empty text removes it), or adds missed text in `box`."""

    # The page's position among all the job's pages, counted from 0.
    page: Annotated[int, Field(ge=0)]
    word: Annotated[int, Field(ge=0)] | None = None
    box: tuple[Fraction, Fraction, Fraction, Fraction] | None = None
    text: Annotated[str, Field(max_length=1000, pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$")]

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if (self.word is None) == (self.box is None):
            raise ValueError("give either the word to replace or a box for new text")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is left, top, right, bottom")
        return self


class Corrections(Record):
    corrections: Annotated[tuple[Correction, ...], Field(max_length=20_000)]


def corrected(page: Page, corrections: Iterable[Correction]) -> Page:
    """`corrections` are those of this page."""
    slots = [[word] for word in page.words]
    line = max((word.line for word in page.words), default=-1)
    for correction in corrections:
        if correction.word is not None:
            old = page.words[correction.word]
            slots[correction.word] = _typed(correction.text, old)
        elif correction.box:
            line += 1
            place = Word(text="?", box=correction.box, confidence=100, line=line, source="reviewer")
            slots.append(_typed(correction.text, place))
    return page.model_copy(update={"words": tuple(word for slot in slots for word in slot)})


def _typed(text: str, place: Word) -> list[Word]:
    """Shares the box among the words by their length."""
    left, top, right, bottom = place.box
    parts = text.split()
    step = (right - left) / max(1, len(" ".join(parts)))
    words = []
    for part in parts:
        box = (left, top, min(right, left + step * len(part)), bottom)
        words.append(place.model_copy(update={"text": part, "box": box, "confidence": 100, "source": "reviewer"}))
        left += step * (len(part) + 1)
    return words
