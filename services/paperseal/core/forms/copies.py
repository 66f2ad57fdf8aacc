"""Which pages of a document make up each copy of a form."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paperseal.core.forms.definition import FormDefinition
from paperseal.core.pages import FormPage

Definitions = Callable[[str], FormDefinition]


@dataclass(frozen=True)
class Copy:
    form: FormDefinition
    version: str
    # By their positions, in the form's own order.
    pages: dict[int, FormPage]
    # Several copies came with their pages in disorder, so these pages may not all be one person's.
    may_be_mixed: bool

    @property
    def missing_pages(self) -> list[int]:
        """Those that have fields, counted from 0. Nobody sends a form's instructions back."""
        return sorted(_filled_pages(self.form) - {page.page for page in self.pages.values()})


class _Sheet(NamedTuple):
    position: int
    # Which of its form's pages it is.
    page: int


class FormPages:
    """Collects the pages of forms. It keeps them as JSON, which takes a tenth of the memory."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._found: dict[int, tuple[str, int, str]] = {}

    def add(self, position: int, page: FormPage | None) -> None:
        if page:
            self._found[position] = page.version, page.page, page.model_dump_json(exclude_defaults=True)

    def copies(self, positions: Iterable[int] | None = None) -> Iterator[Copy]:
        """Those in the document that has these pages in this order, by their first pages."""
        order = {position: at for at, position in enumerate(self._found if positions is None else positions)}
        sheets: defaultdict[str, list[_Sheet]] = defaultdict(list)
        for position in filter(self._found.__contains__, order):
            version, page, _ = self._found[position]
            sheets[version].append(_Sheet(position, page))
        found = [
            (version, members, mixed)
            for version, of_form in sheets.items()
            for members, mixed in _grouped(of_form, _filled_pages(self._definitions(version)))
        ]
        for version, members, mixed in sorted(found, key=lambda each: order[each[1][0].position]):
            in_order = [sheet.position for sheet in sorted(members, key=lambda sheet: sheet.page)]
            pages = {position: FormPage.model_validate_json(self._found[position][2]) for position in in_order}
            yield Copy(self._definitions(version), version, pages, mixed)


def _filled_pages(form: FormDefinition) -> set[int]:
    return {area.page for field in form.fields for area in field.areas}


def _grouped(sheets: Sequence[_Sheet], needed: set[int]) -> Iterator[tuple[list[_Sheet], bool]]:
    """Each copy's sheets, and whether they may be mixed. A page without fields makes no copy by itself."""
    groups = _until_a_page_repeats([sheet] for sheet in sheets)
    if not all(needed <= _numbers(group) for group in groups):
        # Pages are lost, and a page that comes out of order is then more likely the rest of another copy.
        groups = _until_a_page_repeats(_rising_runs(sheets))
    groups = [group for group in groups if needed & _numbers(group)]
    is_whole = [needed <= _numbers(group) for group in groups]
    for at, group in enumerate(groups):
        filled = [sheet.page for sheet in group if sheet.page in needed]
        # As when all the fronts were scanned first, and then all the backs.
        is_amid_parts = 0 < at < len(groups) - 1 and not is_whole[at - 1] and not is_whole[at + 1]
        yield group, len(groups) > 1 and len(filled) > 1 and (filled != sorted(filled) or is_amid_parts)


def _numbers(sheets: Iterable[_Sheet]) -> set[int]:
    return {sheet.page for sheet in sheets}


def _until_a_page_repeats(runs: Iterable[list[_Sheet]]) -> list[list[_Sheet]]:
    groups: list[list[_Sheet]] = []
    for run in runs:
        if not groups or _numbers(groups[-1]) & _numbers(run):
            groups.append([])
        groups[-1] += run
    return groups


def _rising_runs(sheets: Iterable[_Sheet]) -> list[list[_Sheet]]:
    runs: list[list[_Sheet]] = []
    for sheet in sheets:
        if not runs or sheet.page <= runs[-1][-1].page:
            runs.append([])
        runs[-1].append(sheet)
    return runs
