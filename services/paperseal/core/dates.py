"""Finds the dates in a text, however they are written, so that one way of writing a date finds the others."""

import re
from collections.abc import Iterator

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {spelling: at for at, name in enumerate(_NAMES.split(), 1) for spelling in (name, name[:3])} | {"sept": 9}
_YEAR, _ORDINAL = r"(?:\d{4}|\d\d)", r"(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<![^\W_])(?:"
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)日?"
    rf"|(?P<either>\d\d?) ?[-/.] ?(?P<other>\d\d?) ?[-/.] ?(?P<year_last>{_YEAR})"
    rf"|(?P<day_first>\d\d?){_ORDINAL}[-\s](?:of )?(?P<name>[a-z]{{3,9}})\.?,?[-\s](?P<year_named>{_YEAR})"
    rf"|(?P<name_first>[a-z]{{3,9}})\.?\s(?P<day_second>\d\d?){_ORDINAL},?\s(?P<year_after>\d{{4}})"
    r")(?!\d)",
    re.IGNORECASE | re.ASCII,
)
# Every date has this, and it is much quicker to look for.
_LIKELY = re.compile(r"[0-9]{2}")
_LONGEST = 24


def dates_in(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Where each begins and ends, and a term for each day that it may mean. Centuries are not told apart."""
    at = 0
    while hint := _LIKELY.search(text, at):
        match = _DATE.search(text, max(at, hint.start() - _LONGEST), hint.end() + 2 * _LONGEST)
        if not match or match.start() > hint.start() or not (terms := _terms(match)):
            at = hint.end()
            continue
        yield match.start(), match.end(), terms
        at = match.end()


def _terms(match: re.Match[str]) -> list[str]:
    year = match["year"] or match["year_last"] or match["year_named"] or match["year_after"]
    if match["either"]:
        readings = {(int(match["either"]), int(match["other"])), (int(match["other"]), int(match["either"]))}
    else:
        month = int(match["month"] or _MONTHS.get((match["name"] or match["name_first"]).lower(), 0))
        readings = {(month, int(match["day"] or match["day_first"] or match["day_second"]))}
    return [f"#{year[-2:]}{month:02}{day:02}" for month, day in sorted(readings) if 1 <= month <= 12 and 1 <= day <= 31]
