"""A reviewer's work on a job before the decision, kept so that it outlives their browser's tab."""

from typing import Annotated

from pydantic import FailFast, Field

from paperseal.core.record import Sent
from paperseal.core.review.arrangement import Arrangement
from paperseal.core.review.corrections import MAX_CORRECTIONS, Correction, CorrectionList, Place

Places = Annotated[tuple[Place, ...], Field(max_length=MAX_CORRECTIONS), FailFast()]


class SavedWork(Sent):
    corrections: CorrectionList = ()
    # The pages and the doubts that were looked at.
    seen: Places = ()
    # Where the reviewer is.
    place: Place | None = None
    # A later one replaces it whole.
    plan: Arrangement | None = None


class Changes(SavedWork):
    """What is new since the last save. Two tabs can thus save in turn, and neither undoes the other's work."""

    # The places whose corrections are taken back.
    withdrawn: Places = ()


def with_changes(work: SavedWork, changes: Changes) -> SavedWork:
    """Raises ValidationError if that is more than a decision could hold."""
    by_place: dict[Place, Correction] = {each.place: each for each in (*work.corrections, *changes.corrections)}
    for place in changes.withdrawn:
        by_place.pop(place, None)
    seen = tuple(dict.fromkeys((*work.seen, *changes.seen)))
    return SavedWork(
        corrections=tuple(by_place.values()),
        seen=seen[-MAX_CORRECTIONS:],
        place=changes.place or work.place,
        plan=changes.plan or work.plan,
    )
