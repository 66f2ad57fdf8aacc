"""A form's copies as CSV that a spreadsheet opens as it was written."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from paperseal.core.forms.definition import FormDefinition
from paperseal.core.forms.output import FormCopy

# Excel takes a file without it for the machine's own code page.
BYTE_ORDER_MARK = "\ufeff"
_ABOUT = ("job_id", "output", "pages", "file", "reference", "published", "version", "doubtful_fields", "problems")

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.[0-9]{1,4})?")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+"
# What a spreadsheet would turn into a number, a date or a time, and so change.
_CONVERTED = re.compile(rf"(?=.*[0-9])(?:[0-9\s.,:/()$€£%+-]|{_MONTH}|[ap]m|(?<=[0-9])e)++", re.IGNORECASE)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


@dataclass(frozen=True)
class Origin:
    job_id: str
    output: int
    file: str
    reference: str
    published: str


class Sheet:
    def __init__(self, versions: Iterable[FormDefinition], *, separator: str) -> None:
        """It has the columns of every version, those of the first one first."""
        self._separator = separator
        self._has_iso: dict[str, bool] = {}
        for field in (field for form in versions for field in form.fields):
            self._has_iso[field.name] = self._has_iso.get(field.name, False) or field.type == "date"

    def heading(self) -> str:
        names = [title for name, iso in self._has_iso.items() for title in ([name, f"{name} (ISO)"] if iso else [name])]
        about = [f"{title} (paperseal)" if title in self._has_iso else title for title in _ABOUT]
        return BYTE_ORDER_MARK + self._line([*about, *map(as_text, names)])

    def row(self, origin: Origin, copy: FormCopy) -> str:
        doubtful = [name for name, field in copy.fields.items() if field.doubtful]
        problems = [f"{name}: {problem}" for name, field in copy.fields.items() for problem in field.problems]
        about = [origin.job_id, str(origin.output), " ".join(map(str, copy.pages)), origin.file, origin.reference]
        about += [origin.published, copy.version, ", ".join(doubtful), " ".join(problems)]
        cells = list(map(as_text, about))
        for name, has_iso in self._has_iso.items():
            field = copy.fields.get(name)
            value = field.value if field else None
            cells.append(str(value).lower() if isinstance(value, bool) else as_text(value or ""))
            if has_iso:
                cells.append(field.iso or "" if field else "")
        return self._line(cells)

    def _line(self, cells: Sequence[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self._separator, quoting=csv.QUOTE_ALL).writerow(cells)
        return line.getvalue()


def as_text(value: str) -> str:
    """A tab, which does not show, keeps 007 and 1/2 as they are. An apostrophe keeps a formula from being run."""
    if _PLAIN_NUMBER.fullmatch(value):
        return value
    if value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return f"\t{value}" if _CONVERTED.fullmatch(value) else value
