"""The page map: which pages go into which output, and which are set aside. Pages are counted from 0 here."""

from collections.abc import Collection, Sequence
from itertools import groupby, pairwise
from typing import Literal

from paperseal.core.reasons import Failure, Reason
from paperseal.core.record import Record
from paperseal.core.split import AtSeparators, AtStarts, ByRanges, Every, Split


class Run(Record):
    """Pages that follow one another in one input."""

    input: int
    first: int
    count: int


class PlannedOutput(Record):
    runs: tuple[Run, ...]


class SetAside(Record):
    input: int
    page: int
    why: Literal["blank", "separator", "not_in_split", "by_reviewer"]


class TurnedPage(Record):
    input: int
    page: int
    # Clockwise, beyond how the page was shown for review.
    degrees: int


class Plan(Record):
    outputs: tuple[PlannedOutput, ...]
    set_aside: tuple[SetAside, ...]
    blank: tuple[Run, ...]


Place = tuple[int, int]


def places(page_counts: Sequence[int]) -> list[Place]:
    """The input and page of every page of a job, in order."""
    return [(index, page) for index, count in enumerate(page_counts) for page in range(count)]


def runs_of(pages: Sequence[Place]) -> tuple[Run, ...]:
    runs = []
    for (index, _), members in groupby(enumerate(pages), key=lambda each: (each[1][0], each[1][1] - each[0])):
        numbers = [page for _, (_, page) in members]
        runs.append(Run(input=index, first=numbers[0], count=len(numbers)))
    return tuple(runs)


def places_in(runs: Sequence[Run]) -> list[Place]:
    return [(run.input, page) for run in runs for page in range(run.first, run.first + run.count)]


def accounts_for_every_page(plan: Plan, page_counts: Sequence[int]) -> bool:
    used = [place for output in plan.outputs for place in places_in(output.runs)]
    return bool(used) and sorted(used + [(each.input, each.page) for each in plan.set_aside]) == places(page_counts)


def fixed_groups(split: Split, total: int) -> list[range] | None:
    """The outputs of a split that does not depend on what the pages show; None for one that does."""
    match split:
        case AtSeparators() | AtStarts():
            return None
        case Every(pages=size):
            return [range(start, min(start + size, total)) for start in range(0, total, size)]
        case ByRanges(ranges=ranges):
            if any(max(first, last or 0) > total for first, last in ranges):
                raise Failure(Reason.SPLIT_OUT_OF_RANGE)
            return [range(first - 1, last or total) for first, last in ranges]


def make_plan(
    page_counts: Sequence[int], split: Split, *, blank: set[int], separators: set[int], starts: Collection[int] = ()
) -> Plan:
    """`blank`, `separators` and `starts` hold positions among all the job's pages."""
    pages = places(page_counts)
    fixed = fixed_groups(split, len(pages))
    groups: Sequence[Sequence[int]]
    if fixed is not None:
        groups = fixed
    elif isinstance(split, AtStarts):
        groups = [range(first, end) for first, end in pairwise(sorted({0, *starts, len(pages)}))]
    else:
        cuts = blank if split == AtSeparators("blank") else separators
        between = [list(group) for cut, group in groupby(range(len(pages)), key=cuts.__contains__) if not cut]
        # The back of a separator sheet is no document. If nothing else is left, a reviewer sees all the pages.
        groups = [group for group in between if not blank.issuperset(group)] or [range(len(pages))]
    used = {position for group in groups for position in group}

    def why(position: int) -> Literal["blank", "separator", "not_in_split"]:
        if fixed is not None:
            return "not_in_split"
        return "separator" if position in separators else "blank"

    return Plan(
        outputs=tuple(PlannedOutput(runs=runs_of([pages[at] for at in group])) for group in groups),
        set_aside=tuple(
            SetAside(input=index, page=page, why=why(at)) for at, (index, page) in enumerate(pages) if at not in used
        ),
        blank=runs_of([pages[at] for at in sorted(blank)]),
    )
