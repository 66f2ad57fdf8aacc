"""A reviewer's own page map. Pages are positions among all the job's pages, counted from 0."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Annotated, Literal, Self

from pydantic import FailFast, Field

from paperseal.core.lifecycle.tasks import first_positions
from paperseal.core.plan import Plan, PlannedOutput, SetAside, TurnedPage, places, places_in, runs_of
from paperseal.core.record import Sent

_MOST_PAGES = 10_000
Position = Annotated[int, Field(ge=0, lt=_MOST_PAGES)]
Positions = Annotated[tuple[Position, ...], Field(max_length=_MOST_PAGES), FailFast()]


class PageTurn(Sent):
    page: Position
    # Clockwise, from how the page's picture shows it.
    degrees: Literal[90, 180, 270]


class Arrangement(Sent):
    """Every page of the job stands once, in a document or in `left_out`."""

    documents: Annotated[tuple[Positions, ...], Field(max_length=_MOST_PAGES), FailFast()]
    left_out: Positions = ()
    turns: Annotated[tuple[PageTurn, ...], Field(max_length=_MOST_PAGES), FailFast()] = ()
    # The pages that are brought back, and whose doubts the reviewer has looked at.
    checked: Positions = ()

    @classmethod
    def of(cls, plan: Plan, page_counts: list[int], turned: Sequence[TurnedPage] = ()) -> Self:
        starts = first_positions(page_counts)
        return cls(
            documents=tuple(tuple(starts[at] + page for at, page in places_in(each.runs)) for each in plan.outputs),
            left_out=tuple(starts[each.input] + each.page for each in plan.set_aside),
            turns=tuple(PageTurn(page=starts[each.input] + each.page, degrees=each.degrees) for each in turned),
        )

    def objection(self, *, pages: int, to_check: Collection[int], counted_from: int = 0) -> str | None:
        """Why it cannot be approved. `to_check` are the pages that the draft leaves out and that hold doubts."""
        going_out = [page for document in self.documents for page in document]
        named, turned = Counter((*going_out, *self.left_out)), Counter(each.page for each in self.turns)
        faults = {
            "is not a page of the job": [page for page in (*named, *turned) if page >= pages],
            "stands twice": [page for page, times in named.items() if times > 1],
            "is in no document, and is not left out": [page for page in range(pages) if page not in named],
            "is turned twice": [page for page, times in turned.items() if times > 1],
            "comes back with doubts, and is not among the checked pages": set(going_out)
            & {*to_check} - {*self.checked},
        }
        for fault, at_fault in faults.items():
            if at_fault:
                return f"page {min(at_fault) + counted_from} {fault}"
        return None if self.documents and all(self.documents) else "a document has no page"

    def as_plan(self, draft: Plan, page_counts: Sequence[int]) -> Plan:
        """A page that the draft left out too keeps its reason."""
        place_at = places(page_counts)
        before = {(each.input, each.page): each for each in draft.set_aside}
        aside = [place_at[page] for page in sorted(self.left_out)]
        return Plan(
            outputs=tuple(PlannedOutput(runs=runs_of([place_at[page] for page in each])) for each in self.documents),
            set_aside=tuple(before.get(at) or SetAside(input=at[0], page=at[1], why="by_reviewer") for at in aside),
            blank=draft.blank,
        )

    def turned_pages(self, page_counts: Sequence[int]) -> tuple[TurnedPage, ...]:
        """Those that go out."""
        place_at, left_out = places(page_counts), set(self.left_out)
        turns = sorted((each.page, each.degrees) for each in self.turns if each.page not in left_out)
        return tuple(TurnedPage(input=place_at[at][0], page=place_at[at][1], degrees=degrees) for at, degrees in turns)
