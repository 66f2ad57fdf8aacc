"""The fields of forms in `paperseal review`. Pages count from 1 here."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import ValidationError

from paperseal.core.forms.checks import suggestion
from paperseal.core.pages import FieldReading, Page
from paperseal.core.review.corrections import Correction
from paperseal.core.review.decisions import Review, ReviewPage
from paperseal.core.review.fields import reading_of
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.client import Client

_TYPED = re.compile(r"(?:([1-9][0-9]{0,5}):)?([^=]+)=(.*)", re.DOTALL)
_UNSURE = "Hard to read, or marked over or beside."


def field_lines(page: Page, summary: ReviewPage, *, whole: bool) -> Iterator[str]:
    """The fields that are to be checked, or with `whole` all."""
    checks = {check.name: check for check in summary.fields}
    for reading in page.form.fields if page.form else ():
        if check := checks.get(reading.name):
            label = f" ({check.label})" if check.label else ""
            other = f' Or else "{reading.alternative}".' if reading.alternative else ""
            yield f"{reading.name}{label} = {_value(reading)}  {check.problem or _UNSURE}{other}"
        elif whole:
            yield f"{reading.name} = {_value(reading)}"


def _value(reading: FieldReading) -> str:
    if isinstance(reading.value, bool):
        return "yes" if reading.value else "no"
    return f'"{reading.value}"' + (f" of {' | '.join(reading.options)}" if reading.options else "")


def field_correction(client: "Client", review: Review, typed: str) -> Correction:
    """From [PAGE:]NAME=VALUE. The page can be left out if only one has that field."""
    if not (match := _TYPED.fullmatch(typed)):
        raise UserError("Write a field as NAME=VALUE or PAGE:NAME=VALUE, such as grade=5 or 2:consent=yes.")
    name = match[2].strip()
    position = int(match[1]) - 1 if match[1] else _page_with(client, review, name)
    if position >= len(review.pages):
        raise UserError(f"There is no page {position + 1}. The job has {len(review.pages)}.")
    try:
        return Correction(page=position, field=name, text=match[3])
    except ValidationError:
        raise UserError("A field's value is up to 1,000 characters, with no control characters.") from None


def _page_with(client: "Client", review: Review, name: str) -> int:
    found, names = [], set[str]()
    for position in range(len(review.pages)):
        page = client.page(review.job_id, position)
        names.update(each.name for each in (page.form.fields if page.form else ()))
        if reading_of(page, name):
            found.append(position)
        if len(found) > 1:
            raise UserError(f"Several pages have the field {name}. Name one, as in --field {found[0] + 1}:{name}=...")
    if not found:
        raise UserError(f"No page of the job has a field {name}.{suggestion(name, names)}")
    return found[0]
