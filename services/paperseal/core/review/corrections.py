"""A reviewer's version of the text. It is stored beside the machine's, which never changes."""

import unicodedata
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import FailFast, Field, model_validator

from paperseal.core.forms.definition import FieldName
from paperseal.core.pages import Page, Word
from paperseal.core.record import Record, Sent
from paperseal.core.review.fields import (
    field_objection,
    lies_in,
    reading_of,
    rewordings,
    text_field_at,
    typed_value,
    with_values,
)

Fraction = Annotated[float, Field(ge=0, le=1)]
Box = tuple[Fraction, Fraction, Fraction, Fraction]


MAX_CORRECTIONS = 20_000


class Place(Sent):
    """A whole page, or the word at `word` on it, or a `box`, or a `field` of its form."""

    # The page's position among all the job's pages, counted from 0.
    page: Annotated[int, Field(ge=0)]
    word: Annotated[int, Field(ge=0)] | None = None
    box: Box | None = None
    field: FieldName | None = Field(default=None, exclude_if=lambda name: name is None)


class Correction(Place):
    """Replaces the word at `word` (empty text removes it), adds missed text in `box`, or gives a `field` its value.

    A box or a signature takes "yes" or "no", and a choice one of its options or "".
    """

    text: Annotated[str, Field(max_length=1000, pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$")]

    @model_validator(mode="after")
    def _has_a_place(self) -> Self:
        if [self.word, self.box, self.field].count(None) != 2:
            raise ValueError("give one of these: the word to replace, a box for new text, or a field")
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            raise ValueError("a box is left, top, right, bottom")
        return self

    @property
    def place(self) -> Place:
        return Place(page=self.page, word=self.word, box=self.box, field=self.field)


CorrectionList = Annotated[tuple[Correction, ...], Field(max_length=MAX_CORRECTIONS), FailFast()]


class Corrections(Record):
    corrections: CorrectionList
    # The evidence keeps this record's digest for good, and a corrected date or name would be easy to guess from it.
    salt: str = ""


def objection(page: Page, corrections: Sequence[Correction], *, left_out: bool, counted_from: int = 0) -> str | None:
    """Why these corrections could not reach every output. They are those of one page."""
    if left_out and corrections:
        return "nothing can be changed, because it is left out of every output"
    seen: set[int | str] = set()
    for each in corrections:
        if any(unicodedata.category(letter) == "Cc" for letter in "".join(each.text.split())):
            return "a correction holds a control character"
        if each.field is not None:
            if each.field in seen:
                return f"the field {each.field} is corrected twice"
            if why := field_objection(page, each.field, each.text):
                return why
            seen.add(each.field)
            continue
        if each.word is None:
            if not each.text.strip():
                return "a box has no text"
            continue
        name = f"word {each.word + counted_from}"
        if each.word >= len(page.words):
            return f"there is no {name}"
        if each.word in seen:
            return f"{name} is corrected twice"
        if page.words[each.word].source not in ("ocr", "reviewer"):
            # The PDF keeps the input's own text and form fields, so it would say one thing and the text file another.
            return f"{name} is text in the file itself and was not read by OCR, so it cannot be changed"
        seen.add(each.word)
    return None


def corrected(page: Page, corrections: Sequence[Correction]) -> Page:
    """`corrections` are those of this page."""
    places = list(page.words)
    texts: list[str | None] = [None] * len(places)
    for each in corrections:
        if each.word is not None:
            texts[each.word] = each.text
    by_field = {each.field: each.text for each in corrections if each.field}
    fields = [reading for name in by_field if (reading := reading_of(page, name))]
    values = {reading.name: typed_value(reading, by_field[reading.name]) for reading in fields}
    added = [(each.box, each.text, text_field_at(page, each.box)) for each in corrections if each.box]
    # A field's own correction is the whole of its value.
    added = [(box, text, None if name in values else name) for box, text, name in added]
    for reading in fields:
        for replaced, box, text in rewordings(page, reading, values[reading.name]):
            for at in replaced:
                places[at], texts[at] = places[at].model_copy(update={"box": box}), text if at == replaced[0] else ""
            if text and not replaced:
                added.append((box, text, reading.name))
    for box, text, name in added:
        at, line = _place_for(box, places)
        places.insert(at, Word(text="?", box=box, confidence=100, line=line, source="reviewer", field=name))
        texts.insert(at, text)
    slots = ([place] if text is None else _typed(text, place) for place, text in zip(places, texts, strict=True))
    unread = tuple(
        box
        for box in page.unread_regions
        if all(each.box != box for each in corrections) and not any(lies_in(box, each.box) for each in fields)
    )
    words = tuple(word for slot in slots for word in slot)
    reworded = {place.field for place, text in zip(places, texts, strict=True) if place.field and text is not None}
    page = page.model_copy(update={"words": words, "unread_regions": unread, "unread": bool(unread)})
    return with_values(page, values, reworded=reworded)


def _place_for(box: Box, words: Sequence[Word]) -> tuple[int, int]:
    """Where missed text is read, and its line: beside its neighbour, or else under the nearest line above it.

    So a handwritten answer follows its printed label in the text. The console shows this beforehand, by the same rule.
    """
    left, top, _, bottom = box
    middles = [(word.box[1] + word.box[3]) / 2 for word in words]
    level = [at for at, middle in enumerate(middles) if top <= middle <= bottom and words[at].angle == 0]
    if before := [at for at in level if words[at].box[0] <= left]:
        neighbour = max(before, key=lambda at: words[at].box[0])
        return neighbour + 1, words[neighbour].line
    if level:
        neighbour = min(level, key=lambda at: words[at].box[0])
        return neighbour, words[neighbour].line
    new_line = max((word.line for word in words), default=-1) + 1
    if not (above := [at for at, middle in enumerate(middles) if middle < top]):
        return 0, new_line
    line = words[max(above, key=middles.__getitem__)].line
    return max(at for at, word in enumerate(words) if word.line == line) + 1, new_line


def _typed(text: str, place: Word) -> list[Word]:
    """Shares the box among the words by their length."""
    parts = text.split()
    length, start = len(" ".join(parts)), 0
    words = []
    for part in parts:
        box = _stretch(place, start / length, (start + len(part)) / length)
        words.append(
            Word(
                text=part,
                box=box,
                confidence=100,
                line=place.line,
                source="reviewer",
                angle=place.angle,
                field=place.field,
            )
        )
        start += len(part) + 1
    return words


def _stretch(place: Word, start: float, end: float) -> Box:
    """The part of a word's box between two fractions of the way in which the word runs."""
    left, top, right, bottom = place.box
    if place.angle in (180, 270):
        start, end = 1 - end, 1 - start
    if place.angle in (90, 270):
        return left, top + (bottom - top) * start, right, min(bottom, top + (bottom - top) * end)
    return left + (right - left) * start, top, min(right, left + (right - left) * end), bottom
