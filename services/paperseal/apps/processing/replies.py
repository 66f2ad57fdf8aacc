"""Bounds on what a reading child may say of a page. Its engine goes into the evidence, and the rest to a reviewer."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from paperseal.core.forms.definition import Blank, FormDefinition, FormField
from paperseal.core.pages import Box, Engine, FieldReading, FormPage, Page
from paperseal.core.reasons import Failure, Reason
from paperseal.core.record import Record

_MOST_WORDS, _MOST_CHARACTERS = 200_000, 20_000
# A PDF's page is at most 14,400 units long, and a unit at most 75,000 points.
_MOST_POINTS = 14_400 * 75_000
_MOST_MODELS = 32
_NAME = re.compile(r"[\w .:/+()~-]{1,80}", re.ASCII)


class Prepared(Record):
    """A blank, or why it cannot be one."""

    blank: Blank | None = None
    problem: Annotated[str, Field(max_length=1_000)] | None = None


def require_sound(page: Page, in_force: Callable[[str], FormDefinition | None] = lambda _: None) -> Page:
    """`in_force` gives the form of a version that the page may be of."""
    words = page.words
    is_sound = (
        all(0 < side <= _MOST_POINTS for side in (page.width, page.height))
        and len(words) + len(page.unread_regions) <= _MOST_WORDS
        and all(len(word.text) + len(word.alternative or "") <= _MOST_CHARACTERS for word in words)
        # Only a decision can make a word a reviewer's.
        and all(0 <= word.line <= 10 * _MOST_WORDS and word.source != "reviewer" for word in words)
        and all(map(_is_on_page, [*(word.box for word in words), *page.unread_regions]))
        and (page.engine is None or _is_plain(page.engine))
        and (page.form is None or _is_page_of(page.form, in_force(page.form.version)))
    )
    if not is_sound:
        raise Failure(Reason.MALFORMED_RESULT)
    return page


def require_sound_blank(blank: Blank) -> Blank:
    fields = *blank.fields, *blank.proposals
    is_sound = (
        all(0 < side <= _MOST_POINTS for page in blank.pages for side in (page.width, page.height))
        and all(area.page < len(blank.pages) and _is_on_page(area.box) for field in fields for area in field.areas)
        and all(len(field.label) <= _MOST_CHARACTERS for field in fields)
    )
    if not is_sound:
        raise Failure(Reason.MALFORMED_RESULT)
    return blank


def _is_page_of(page: FormPage, form: FormDefinition | None) -> bool:
    if form is None or page.name != form.name or page.page >= len(form.pages):
        return False
    fields = {field.name: field for field in form.fields_on(page.page)}
    has_each_once = sorted(each.name for each in page.fields) == sorted(fields)
    return has_each_once and all(_is_reading_of(each, fields[each.name]) for each in page.fields)


def _is_reading_of(reading: FieldReading, field: FormField) -> bool:
    return (
        reading.kind == field.kind
        and isinstance(reading.value, bool) == (field.kind in ("box", "signature"))
        and len(str(reading.value)) + len(reading.alternative or "") <= _MOST_CHARACTERS
        and reading.source != "reviewer"
        and reading.options.keys() <= {area.option for area in field.areas}
        and all(map(_is_on_page, [reading.box, *reading.options.values()]))
    )


def _is_on_page(box: Box) -> bool:
    return 0 <= box[0] <= box[2] <= 1 and 0 <= box[1] <= box[3] <= 1


def _is_plain(engine: Engine) -> bool:
    names = engine.name, engine.version, engine.recipe, *(model.name for model in engine.models)
    return len(engine.models) <= _MOST_MODELS and all(map(_NAME.fullmatch, names))
