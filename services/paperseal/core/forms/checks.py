"""What a form's fields and groups must be like before they are registered. Each message names the field at fault."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from paperseal.core.forms.definition import MAX_FIELDS, Area, BadForm, FormField, Group
from paperseal.core.forms.values import is_pattern

MAX_CHOICES = 500
_MOST_CHARACTERS = 1_000


def check_form(fields: Sequence[FormField], groups: Sequence[Group], *, pages: int) -> None:
    """Raises BadForm."""
    if not fields:
        raise BadForm(
            "The form has no fields. If its blank is not a fillable PDF, give their boxes in a fields file, "
            "or draw them in the console."
        )
    if len(fields) > MAX_FIELDS or len(groups) > MAX_FIELDS:
        raise BadForm(f"A form can have {MAX_FIELDS:,} fields, and as many groups.")
    for name, count in Counter(field.name for field in fields).items():
        if count > 1:
            raise BadForm(f"{count} fields are called {name}. Give each a name of its own.")
    for field in fields:
        if flaw := _flaw_in_field(field, pages):
            raise BadForm(f"The field {field.name} {flaw}")
    kinds = {field.name: field.kind for field in fields}
    for group in groups:
        if flaw := _flaw_in_group(group, kinds):
            raise BadForm(f"The group {group.name} {flaw}")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to follow another, or nothing."""
    close = get_close_matches(name, known, n=1)
    return f" Did you mean {close[0]}?" if close else ""


def _flaw_in_field(field: FormField, pages: int) -> str | None:
    if not field.name.isprintable() or not field.name.strip():
        return "has a name that cannot be shown. Rename it."
    if flaw := next(filter(None, (_flaw_in_area(area, pages) for area in field.areas)), None):
        return flaw
    if any(bool(area.option) != (field.kind == "choice") for area in field.areas):
        return "needs a value for each of its boxes." if field.kind == "choice" else "has options, but is no choice."
    if field.kind != "text" and (field.type != "text" or field.pattern is not None or field.choices or field.comb):
        return f"is a {field.kind}, so it cannot have a type of text, a pattern, choices or a comb."
    texts = (field.pattern or "", *field.choices, *(area.option or "" for area in field.areas))
    if len(field.choices) > MAX_CHOICES or any(len(text) > _MOST_CHARACTERS for text in texts):
        return f"can have {MAX_CHOICES} choices, and a choice or a pattern {_MOST_CHARACTERS:,} characters."
    if field.pattern is not None and not is_pattern(field.pattern):
        return "has a pattern that is no regular expression. Look-arounds and back-references are not allowed."
    if field.comb is not None and not 0 < field.comb <= _MOST_CHARACTERS:
        return f"has a comb of {field.comb} cells. It can have 1 to {_MOST_CHARACTERS:,}."
    return None


def _flaw_in_area(area: Area, pages: int) -> str | None:
    left, top, right, bottom = area.box
    if area.page >= pages:
        return f"is on page {area.page + 1}, but the blank has {pages}."
    if not all(0 <= side <= 1 for side in area.box):
        return 'has a box that leaves the page. Its sides are fractions from 0 to 1, unless you set unit = "mm".'
    if not (left < right and top < bottom):
        return "has a box with no inside. Give left, top, right and bottom, from the page's top left corner."
    return None


def _flaw_in_group(group: Group, kinds: Mapping[str, str]) -> str | None:
    if len(set(group.boxes)) < max(2, len(group.boxes)):
        return "needs two boxes or more, each named once."
    for name in group.boxes:
        if name not in kinds:
            return f"names {name}, which is no field.{suggestion(name, kinds)}"
        if kinds[name] != "box":
            return f"names {name}, which is a {kinds[name]} and not a box."
    return None
