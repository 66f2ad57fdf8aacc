"""A reviewer's corrections as they reach the fields of a form. A field and its words always say the same."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from paperseal.core.pages import Box, FieldReading, Page, Word

TICKED, EMPTY = "☒", "☐"
_STATES = {TICKED: True, "yes": True, "true": True, "x": True, EMPTY: False, "no": False, "false": False, "": False}


class Rewording(NamedTuple):
    # The places on the page of the words that go.
    words: list[int]
    box: Box
    text: str


def reading_of(page: Page, name: str) -> FieldReading | None:
    return next((each for each in page.form.fields if each.name == name), None) if page.form else None


def lies_in(inner: Box, outer: Box) -> bool:
    """For the most part."""
    across = min(inner[2], outer[2]) - max(inner[0], outer[0])
    down = min(inner[3], outer[3]) - max(inner[1], outer[1])
    return min(across, down) > 0 and 2 * across * down >= (inner[2] - inner[0]) * (inner[3] - inner[1])


def text_field_at(page: Page, box: Box) -> str | None:
    """The field to which text that is added there belongs."""
    fields = page.form.fields if page.form else ()
    there = (each.name for each in fields if each.kind == "text" and lies_in(box, each.box))
    return next((name for name in there if not is_files_own(page, name)), None)


def is_files_own(page: Page, name: str) -> bool:
    return any(word.field == name and word.source in ("digital", "field") for word in page.words)


def field_objection(page: Page, name: str, text: str) -> str | None:
    if (reading := reading_of(page, name)) is None:
        return f"there is no field {name}"
    if is_files_own(page, name):
        # The PDF keeps the input's own text and form fields, so it would say one thing and the fields another.
        return f"the field {name} is text in the file itself and was not read by OCR, so it cannot be changed"
    if reading.kind in ("box", "signature") and text.strip().lower() not in _STATES:
        return f"the field {name} is a {reading.kind}, so it takes yes or no"
    if reading.kind == "choice" and text.strip() not in ("", *reading.options):
        return f"the field {name} takes {', '.join(reading.options)} or nothing"
    return None


def typed_value(reading: FieldReading, text: str) -> str | bool:
    return _STATES[text.strip().lower()] if reading.kind in ("box", "signature") else " ".join(text.split())


def rewordings(page: Page, reading: FieldReading, value: str | bool) -> Iterator[Rewording]:
    """What the page's text must say for the field to have that value. A signature has no text."""
    own = {at: word for at, word in enumerate(page.words) if word.field == reading.name}
    if reading.kind == "choice":
        for option, box in reading.options.items():
            words = [at for at, word in own.items() if _option_at(reading, word.box) == option]
            yield Rewording(words, box, TICKED if option == value else EMPTY)
    elif reading.kind == "box":
        yield Rewording(list(own), reading.box, TICKED if value else EMPTY)
    elif isinstance(value, str):
        lefts, tops, rights, bottoms = zip(*([word.box for word in own.values()] or [reading.box]), strict=True)
        yield Rewording(list(own), (min(lefts), min(tops), max(rights), max(bottoms)), value)


def with_values(page: Page, typed: dict[str, str | bool], *, reworded: Collection[str]) -> Page:
    """Gives fields the values that were `typed` for them, and those whose words were changed what these now say."""
    if page.form is None:
        return page

    def updated(reading: FieldReading) -> FieldReading:
        if reading.name in typed:
            value = typed[reading.name]
        elif reading.name in reworded and reading.kind != "signature":
            value = _said(reading, [word for word in page.words if word.field == reading.name])
        else:
            return reading
        facts = {"confidence": 100, "doubtful": False, "source": "reviewer", "alternative": None}
        return reading.model_copy(update={"value": value} | facts)

    form = page.form.model_copy(update={"fields": tuple(map(updated, page.form.fields))})
    return page.model_copy(update={"form": form})


def _said(reading: FieldReading, words: Sequence[Word]) -> str | bool:
    if reading.kind == "text":
        return " ".join(word.text for word in words)
    ticks = [word.box for word in words if word.text != EMPTY]
    if reading.kind == "box":
        return bool(ticks)
    return _option_at(reading, ticks[0]) if ticks else ""


def _option_at(reading: FieldReading, box: Box) -> str:
    return min(reading.options, key=lambda option: math.dist(reading.options[option], box), default="")
