"""Says which field each added mark belongs to. Writing that strays from a field is still that field's."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from paperseal.core.forms.definition import FormField
from paperseal.documents.forms.alignment import Numbers
from paperseal.documents.forms.comparison import Comparison, Mark
from paperseal.documents.geometry import Box, area, overlap, union
from paperseal.documents.marks.surface import Area, grown


@dataclass(eq=False)
class Entry:
    """One area of one field, and what was added there."""

    # None for a printed box that is no field.
    field: FormField | None
    option: str | None
    box: Box
    marks: list[Mark] = dataclasses.field(default_factory=list)
    doubtful: bool = False

    @property
    def is_box(self) -> bool:
        return self.field is None or self.field.kind in ("box", "choice")

    @property
    def ink(self) -> Area:
        return grown(union(mark.box for mark in self.marks), 0, 0)


def share_out(comparison: Comparison, marks: list[Mark], entries: Sequence[Entry], words: Numbers) -> list[Mark]:
    """Gives the marks to the entries, and returns those that belong to none. `words` are the printed ones' boxes."""
    boxes = np.array([grown(entry.box, 2, 2) for entry in entries]).reshape(-1, 4)
    rest = []
    for mark in (mark for mark in marks if not mark.is_slight):
        shared = _overlaps(boxes, mark.box)
        claims = [entries[at] for at in np.argsort(-shared)[:4].tolist() if shared[at] > 0]
        claims = [entry for entry in claims if _lies_in(comparison, mark, entry)]
        if len(claims) > 1:
            _divide(comparison, mark, claims)
        elif claims:
            claims[0].marks.append(mark)
        else:
            rest.append(mark)
    _return_tails(entries)
    written = [entry for entry in entries if entry.marks]
    while strays := [(mark, entry) for mark in rest if (entry := _continued(mark, written, words))]:
        for mark, entry in strays:
            entry.marks.append(mark)
            rest.remove(mark)
    _doubt_run_ons(written)
    return rest


def _overlaps(boxes: Numbers, box: Box) -> Numbers:
    sides = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
    return np.asarray(sides.clip(0).prod(axis=1))


def _lies_in(comparison: Comparison, mark: Mark, entry: Entry) -> bool:
    """A good part of it does, or it runs well into the area."""
    box = grown(entry.box, 2, 2)
    shared = overlap(mark.box, box)
    if shared > 0.9 * area(mark.box):
        return True
    inside = comparison.mask_of([mark], box)
    _, _, width, height = cv2.boundingRect(inside)
    if entry.is_box:
        return bool(max(width, height) > 0.4 * min(box[2] - box[0], box[3] - box[1]))
    return bool(height > 0.4 * min(mark.height, 1.3 * (box[3] - box[1])) and width > min(0.3 * mark.width, 30))


def _divide(comparison: Comparison, mark: Mark, claims: list[Entry]) -> None:
    """A mark in several fields is one field's if nearly all of it is there. Else each gets its part, and a doubt."""
    counts = [cv2.countNonZero(comparison.mask_of([mark], grown(entry.box, 2, 2))) for entry in claims]
    if max(counts) > 0.75 * sum(counts):
        claims[int(np.argmax(counts))].marks.append(mark)
        return
    for entry in claims:
        box = grown(entry.box, 6, 4)
        part = (*np.maximum(box[:2], mark.box[:2]).tolist(), *np.minimum(box[2:], mark.box[2:]).tolist())
        entry.marks.append(replace(mark, box=part))
        entry.doubtful = True


def _return_tails(entries: Sequence[Entry]) -> None:
    """The tail of a y, cut off by a rule or a label, hangs into the top of the field below."""
    written = [entry for entry in entries if entry.marks and not entry.is_box]
    for entry in written:
        top, height = entry.box[1], entry.box[3] - entry.box[1]
        for mark in [mark for mark in entry.marks if mark.box[3] < top + min(0.4 * height, 18)]:
            reach = (mark.box[0] - 8, mark.box[1] - 12, mark.box[2] + 8, mark.box[1])
            above = (other for other in written if other is not entry and other.box[3] < top + height / 3)
            if owner := next((each for each in above if any(overlap(reach, own.box) for own in each.marks)), None):
                entry.marks.remove(mark)
                owner.marks.append(mark)


def _continued(mark: Mark, written: list[Entry], words: Numbers) -> Entry | None:
    """The entry whose writing the mark touches, or carries on along its line."""
    is_on_print = _overlaps(words, mark.box).sum() > 0.6 * area(mark.box)
    for entry in written:
        if not entry.marks or not overlap(grown(mark.box, 70, 16), ink := entry.ink):
            continue
        if any(overlap(grown(mark.box, 9, 9), own.box) for own in entry.marks):
            return entry
        height = min(ink[3] - ink[1], 60)
        is_level = ink[1] - 4 < (mark.box[1] + mark.box[3]) / 2 < ink[3] + 4
        if not (entry.is_box or is_on_print) and is_level and overlap(grown(mark.box, 1.2 * height, 0), ink):
            return entry
    return None


def _doubt_run_ons(written: list[Entry]) -> None:
    """Writing that leaves its field and goes straight on in the next may all be the first one's."""
    texts = [(entry, entry.ink) for entry in written if entry.marks and not entry.is_box]
    for entry, ink in texts:
        if ink[2] < entry.box[2] + 2:
            continue
        height = ink[3] - ink[1]
        for other, other_ink in texts:
            beyond = (ink[2], ink[1] + height / 3, ink[2] + 0.8 * height, ink[3] - height / 3)
            if other is not entry and overlap(beyond, other_ink):
                entry.doubtful = other.doubtful = True
