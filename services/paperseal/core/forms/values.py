"""What a text must look like to be of its field's type."""

import re
from datetime import date
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from paperseal.core.accents import without_accents
from paperseal.core.forms.definition import DateOrder, FormField

_DIGITS = re.compile(r"[0-9]+(?:[ -][0-9]+)*")
# The sign that parts the thousands cannot also come before the cents.
_THOUSANDS = r"(?:,[0-9]{3})+(?:\.[0-9]{1,2})?|(?:\.[0-9]{3})+(?:,[0-9]{1,2})?|(?:[ '][0-9]{3})+(?:[.,][0-9]{1,2})?"
_NUMBER = rf"(?:[0-9]{{1,3}}(?:{_THOUSANDS})|[0-9]*[.,]?[0-9]+)"
_MONEY = rf"(?:[$€£¥] ?-?)?{_NUMBER}(?: ?[$€£¥])?"
_AMOUNT = re.compile(rf"-?{_MONEY}|\({_MONEY}\)")
_NUMERIC_DATE = re.compile(r"([0-9]{1,4}) ?([-/. ]) ?([0-9]{1,2}) ?\2 ?([0-9]{1,4})")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_ORDERS: tuple[DateOrder, ...] = ("mdy", "dmy", "ymd")
# Stands for the century of a year that is written with two digits, only to see whether its day exists.
_ANY_CENTURY = 2000
_CHOICES_NAMED = 12


def fits(field: FormField, text: str) -> bool:
    """Whether a text keeps its field's type, pattern and choices. An empty one does."""
    return not text or misfit(field, text) is None


def misfit(field: FormField, text: str) -> str | None:
    """What the text should be and is not."""
    if field.type == "date" and not _dates(text, field):
        return "a date" + (f" in the order {field.date_order}" if field.date_order else "")
    if field.type == "digits" and not _DIGITS.fullmatch(text):
        return "digits"
    if field.type == "amount" and not _AMOUNT.fullmatch(text):
        return "an amount"
    if field.pattern is not None and not _matcher(field.pattern).isinstance_python(text):
        return f"of the pattern {field.pattern}"
    if field.choices and not any(is_same_text(text, each) for each in field.choices):
        return "one of " + ", ".join(field.choices[:_CHOICES_NAMED]) + (", …" if field.choices[_CHOICES_NAMED:] else "")
    return None


def is_same_text(one: str, other: str) -> bool:
    """But for case, accents and spacing."""
    return _plain(one) == _plain(other)


def is_pattern(pattern: str) -> bool:
    try:
        # By itself too, or an odd bracket could close the group that is put around it.
        SchemaValidator(core_schema.str_schema(pattern=pattern))
        _matcher(pattern)
    except SchemaError:
        return False
    return True


@lru_cache(256)
def _matcher(pattern: str) -> SchemaValidator:
    """Rust's engine takes linear time. With Python's, one tenant's pattern could stall a worker."""
    return SchemaValidator(core_schema.str_schema(pattern=f"^(?:{pattern})$"))


def iso_date(field: FormField, text: str) -> str | None:
    """None unless the text can mean only one day: a year of two digits cannot, nor can 01/02 without an order."""
    found = _dates(text, field)
    if len(found) != 1:
        return None
    ((day, has_century),) = found
    return day.isoformat() if has_century else None


def _dates(text: str, field: FormField) -> set[tuple[date, bool]]:
    """Each day that the text can mean, and whether its century is written."""
    orders = [field.date_order] if field.date_order else _ORDERS
    if numeric := _NUMERIC_DATE.fullmatch(text):
        parts = numeric[1], numeric[3], numeric[4]
        readings = [dict(zip(order, parts, strict=True)) for order in (["ymd"] if len(parts[0]) == 4 else orders)]
    elif re.fullmatch(r"[0-9]{6}|[0-9]{8}", text) and field.comb:
        readings = [_cut(text, order) for order in orders]
    else:
        readings = _with_named_month(text)
    return {day for reading in readings if (day := _day(reading))}


def _cut(digits: str, order: DateOrder) -> dict[str, str]:
    reading = {}
    width = {"d": 2, "m": 2, "y": len(digits) - 4}
    for part in order:
        reading[part], digits = digits[: width[part]], digits[width[part] :]
    return reading


def _with_named_month(text: str) -> list[dict[str, str]]:
    parts = re.findall(r"[a-z]+|[0-9]+|[^-/., ]", re.sub(r"(?<=[0-9])(st|nd|rd|th)\b", "", text.lower()))
    numbers = [part for part in parts if re.fullmatch("[0-9]{1,4}", part)]
    months = [at for at, month in enumerate(_MONTHS, 1) for part in parts if len(part) > 2 and month.startswith(part)]
    if len(parts) != 3 or len(numbers) != 2 or len(months) != 1:
        return []
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return [{"d": day, "m": str(months[0]), "y": year}]


def _day(reading: dict[str, str]) -> tuple[date, bool] | None:
    has_century = len(reading["y"]) == 4
    year = int(reading["y"]) + (0 if has_century else _ANY_CENTURY)
    if len(reading["y"]) not in (2, 4) or len(reading["d"]) > 2 or len(reading["m"]) > 2 or not 1800 <= year < 2200:
        return None
    try:
        return date(year, int(reading["m"]), int(reading["d"])), has_century
    except ValueError:
        return None


def _plain(text: str) -> str:
    return " ".join(without_accents(text).casefold().split())
