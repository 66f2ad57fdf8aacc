"""The pages that are in no output, as clients and people are told of them."""

from collections.abc import Sequence
from itertools import groupby

from pydantic import BaseModel

from paperseal.core.plan import Plan, runs_of

_WHY = {
    "blank": "blank",
    "separator": "separator sheet",
    "not_in_split": "not in the split",
    "by_reviewer": "by the reviewer",
}


class LeftOut(BaseModel):
    # Counted from 0.
    input: int
    # Within its input, counted from 1.
    page: int
    reason: str


def left_out_of(plan: Plan | None) -> tuple[LeftOut, ...]:
    aside = plan.set_aside if plan else ()
    return tuple(LeftOut(input=each.input, page=each.page + 1, reason=each.why) for each in aside)


def left_out_in_words(pages: Sequence[LeftOut], input_names: Sequence[str]) -> list[str]:
    """A phrase for each input and reason, such as "pages 1, 7-9 (blank)". A lone input is not named."""

    def group(page: LeftOut) -> tuple[int, str]:
        return page.input, page.reason

    phrases = []
    for (index, reason), members in groupby(sorted(pages, key=group), group):
        places = [(index, each.page) for each in members]
        numbers = (
            f"{run.first}-{run.first + run.count - 1}" if run.count > 1 else str(run.first) for run in runs_of(places)
        )
        noun = "page" if len(places) == 1 else "pages"
        where = f" of {input_names[index]}" if len(input_names) > 1 else ""
        phrases.append(f"{noun} {', '.join(numbers)}{where} ({_WHY.get(reason, reason)})")
    return phrases
