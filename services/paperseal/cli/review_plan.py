"""The changes that `paperseal review` can make to a plan. Pages count from 1 on the command line, and from 0 inside."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.core.review.arrangement import Arrangement

_PAGES = re.compile(r"([0-9]{1,5})(?:-([0-9]{1,5}))?")
_PAIR = re.compile(r"([0-9]{1,5}):([0-9]{1,5})")


@dataclass(frozen=True)
class Rearranging:
    """The options as they were typed, in the order in which they apply."""

    bring_back: Sequence[str] = ()
    move: Sequence[str] = ()
    join: Sequence[str] = ()
    start_at: Sequence[str] = ()
    leave_out: Sequence[str] = ()
    turn: Sequence[str] = ()
    checked: Sequence[str] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def applied_to(self, plan: "Arrangement") -> "Arrangement":
        from paperseal.core.review.arrangement import Arrangement

        documents = _Documents(plan)
        for page in documents.pages("--bring-back", self.bring_back):
            documents.bring_back(page)
        for page, after in (_pair("--move", "PAGE:AFTER, such as 7:2", each) for each in self.move):
            documents.move(documents.page("--move", page), documents.page("--move", after))
        for page in documents.pages("--join", self.join):
            documents.join(page)
        for page in documents.pages("--start-at", self.start_at):
            documents.start_at(page)
        for page in documents.pages("--leave-out", self.leave_out):
            documents.leave_out(page)
        turns = dict(_pair("--turn", "PAGE:DEGREES, such as 3:90", each) for each in self.turn)
        if len(turns) < len(self.turn) or not set(turns.values()) <= {90, 180, 270}:
            raise UserError("--turn takes each page once, with 90, 180 or 270 degrees clockwise.")
        if not any(documents.lists):
            raise UserError("That leaves every page out. To publish nothing, use --reject.")
        return Arrangement.model_validate(
            {
                "documents": [each for each in documents.lists if each],
                "left_out": sorted(documents.left_out),
                "turns": [{"page": documents.page("--turn", page), "degrees": by} for page, by in turns.items()],
                "checked": documents.pages("--checked", self.checked),
            }
        )


def plan_lines(plan: "Arrangement") -> Iterator[str]:
    for number, pages in enumerate(plan.documents, 1):
        yield f"Document {number}: {_in_words(pages)}"
    if plan.left_out:
        yield f"In no document: {_in_words(plan.left_out)}"
    if plan.turns:
        yield "Turned: " + ", ".join(f"page {each.page + 1} by {each.degrees} degrees" for each in plan.turns)


class _Documents:
    def __init__(self, plan: "Arrangement") -> None:
        self.lists, self.left_out = list(map(list, plan.documents)), set(plan.left_out)
        self._count = sum(map(len, self.lists)) + len(self.left_out)

    def page(self, flag: str, number: int) -> int:
        if not 0 < number <= self._count:
            raise UserError(f"{flag}: there is no page {number}. The job has {self._count}.")
        return number - 1

    def pages(self, flag: str, texts: Sequence[str]) -> list[int]:
        from paperseal.core.split import tidy_split

        found: list[int] = []
        for text in (part for each in texts for part in tidy_split(each).split(",")):
            if not (match := _PAGES.fullmatch(text)) or int(match[2] or match[1]) < int(match[1]):
                raise UserError(f"{flag} takes pages, such as 3 or 3,5-7.")
            found += range(self.page(flag, int(match[1])), self.page(flag, int(match[2] or match[1])) + 1)
        return list(dict.fromkeys(found))

    def bring_back(self, page: int) -> None:
        """After the nearest page before it that goes out, or else to the very front."""
        if page not in self.left_out:
            raise UserError(f"Page {page + 1} is not left out, so it cannot be brought back.")
        self.left_out.remove(page)
        if (before := next((each for each in range(page - 1, -1, -1) if each not in self.left_out), None)) is None:
            self.lists[0].insert(0, page)
        else:
            self._put_after(page, before)

    def move(self, page: int, after: int) -> None:
        if page == after:
            raise UserError(f"Page {page + 1} cannot follow itself.")
        self._holding(page).remove(page)
        self._put_after(page, after)

    def join(self, page: int) -> None:
        self.lists = [each for each in self.lists if each]
        document = self._holding(page)
        if document[0] != page or document is self.lists[0]:
            raise UserError(f"No document ends just before page {page + 1}, so there is nothing to join.")
        at = self.lists.index(document)
        self.lists[at - 1] += self.lists.pop(at)

    def start_at(self, page: int) -> None:
        document = self._holding(page)
        at, cut = self.lists.index(document), document.index(page)
        self.lists[at : at + 1] = document[:cut], document[cut:]

    def leave_out(self, page: int) -> None:
        if page not in self.left_out:
            self._holding(page).remove(page)
            self.left_out.add(page)

    def _put_after(self, page: int, after: int) -> None:
        document = self._holding(after)
        document.insert(document.index(after) + 1, page)

    def _holding(self, page: int) -> list[int]:
        if page in self.left_out:
            raise UserError(f"Page {page + 1} is left out. Add --bring-back {page + 1}.")
        return next(each for each in self.lists if page in each)


def _pair(flag: str, form: str, text: str) -> tuple[int, int]:
    if not (match := _PAIR.fullmatch(text.replace(" ", ""))):
        raise UserError(f"{flag} takes {form}.")
    return int(match[1]), int(match[2])


def _in_words(pages: Sequence[int]) -> str:
    from paperseal.core.plan import runs_of

    runs = runs_of([(0, page + 1) for page in pages])
    spans = (f"{run.first}-{run.first + run.count - 1}" if run.count > 1 else str(run.first) for run in runs)
    return f"page{'s' if len(pages) > 1 else ''} {', '.join(spans)}"
