"""Turns the ink in each field of a copy into words: a text, a tick or a signature."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import cv2
import numpy as np

from paperseal.documents.forms.comparison import Comparison, Mark
from paperseal.documents.forms.cuttings import closed_up, cutting_of, filled_cells, rows_of
from paperseal.documents.forms.filling import is_legible
from paperseal.documents.forms.guidance import guided
from paperseal.documents.forms.ownership import Entry
from paperseal.documents.forms.writing import LineReader
from paperseal.documents.geometry import Box, area, overlap, union
from paperseal.documents.marks.boxes import is_scribble
from paperseal.documents.marks.collisions import collides
from paperseal.documents.marks.leftovers import PALEST_DASH
from paperseal.documents.marks.surface import cropped, grown, within
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.spelling import DASHES, EMPTY_BOX, TICKED_BOX

# In pixels. Less ink than this in a text field is dust, and in a signature's field may be.
_SMALLEST_CHARACTER, _SMALLEST_SIGNATURE = 10, 60
_LEAST_STRAY_TICK = 10
_SHORTEST_DASH, _THICKEST_DASH = 6, 6


def read_entries(
    comparison: Comparison, entries: Sequence[Entry], reader: LineReader
) -> Iterator[tuple[Entry, list[RecognisedWord]]]:
    """Each line of each entry. Marks the entries that are doubtful for more than their words."""
    _doubt_misplaced(comparison, entries)
    for entry in entries:
        if entry.is_box:
            yield entry, [_tick(comparison, entry)]
        elif entry.marks and max(max(mark.width, mark.height) for mark in entry.marks) < _SMALLEST_CHARACTER:
            entry.marks.clear()
    taken = {mark for entry in entries for mark in entry.marks}
    loose = [mark for mark in comparison.marks if mark not in taken and _is_dash(comparison, mark)]
    for entry in (each for each in entries if each.field and each.field.kind == "text"):
        dashes = [mark for mark in loose if _is_well_inside(mark, entry)]
        if entry.marks:
            _, top, _, bottom = entry.ink
            entry.marks += [mark for mark in dashes if top < mark.box[1] and mark.box[3] < bottom]
        elif dashes:
            # With no writing beside it a dash cannot be told from a scratch, so it is left to a person.
            box = grown(union(mark.box for mark in dashes), 2, 8)
            yield entry, [RecognisedWord("-" * len(dashes), box, 50, 0, doubt="marks")]
    written = [entry for entry in entries if entry.field and entry.marks]
    yield from _texts(comparison, [entry for entry in written if entry.field and entry.field.kind == "text"], reader)
    yield from _notes(comparison, [each for each in written if each.field and each.field.kind == "signature"], reader)


def _is_dash(comparison: Comparison, mark: Mark) -> bool:
    """A short, dark and level stroke that stands clear of the blank's print."""
    if mark.width < _SHORTEST_DASH or mark.height > min(_THICKEST_DASH, mark.width / 1.5) or mark.depth < PALEST_DASH:
        return False
    return not comparison.blank.near[within(grown(mark.box, 2, 2))].any()


def _is_well_inside(mark: Mark, entry: Entry) -> bool:
    return overlap(mark.box, grown(entry.box, 0, -0.15 * (entry.box[3] - entry.box[1]))) == area(mark.box)


def _lacks_its_minus(comparison: Comparison, entry: Entry, text: str) -> bool:
    first, *others = sorted(entry.marks, key=lambda mark: mark.box)
    leads = bool(others) and first.box[2] <= others[0].box[0]
    return (
        leads and _is_dash(comparison, first) and _is_well_inside(first, entry) and not text.startswith(tuple(DASHES))
    )


def _doubt_misplaced(comparison: Comparison, entries: Sequence[Entry]) -> None:
    """A field whose own lines are not where they should be lies askew, or has been covered."""
    shares = {
        entry: share for entry in entries if (share := comparison.share_found(grown(entry.box, 6, 6))) is not None
    }
    # A fax breaks thin lines up all over the page.
    needed = 0.85 if median(shares.values() or [1]) > 0.97 else 0.4
    for entry in entries:
        entry.doubtful |= shares.get(entry, 1) < needed or (not entry.is_box and comparison.is_blotted(entry.box))


def _tick(comparison: Comparison, entry: Entry) -> RecognisedWord:
    ticked = unclear = False
    if entry.marks:
        left, top, right, bottom = entry.box
        side, ink = min(right - left, bottom - top), entry.ink
        inside = comparison.mask_of(entry.marks, grown(entry.box, -3, -3))
        ticked = max(ink[2] - ink[0], ink[3] - ink[1]) >= min(0.35 * side, 14)
        is_sprawling = ink[2] - ink[0] > max(3 * side, 1.5 * (right - left)) or ink[3] - ink[1] > 3 * side
        is_beside = max(cropped(inside).shape) < 0.25 * side
        unclear = not ticked or is_sprawling or is_beside or _is_scribbled(comparison, entry, inside)
    else:
        # A cross that has slipped onto the box's edge is in pieces, each too slight to be given to anything.
        unclear = cv2.countNonZero(comparison.added[within(grown(entry.box, 9, 9))]) > _LEAST_STRAY_TICK
    text, other = (TICKED_BOX, EMPTY_BOX) if ticked else (EMPTY_BOX, TICKED_BOX)
    word = RecognisedWord(text, entry.box, 100, 0)
    return replace(word, confidence=50, doubt="box", alternative=other) if unclear or entry.doubtful else word


def _is_scribbled(comparison: Comparison, entry: Entry, inside: np.ndarray) -> bool:
    """A tick or a cross takes two strokes, however large it is."""
    whole = comparison.mask_of(entry.marks, entry.ink)
    outlines = cv2.findContours(whole, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    length = sum(cv2.arcLength(outline, True) for outline in outlines) / 2
    return bool(length > 2.6 * np.hypot(*whole.shape) or is_scribble(inside))


def _texts(
    comparison: Comparison, entries: list[Entry], reader: LineReader
) -> Iterator[tuple[Entry, list[RecognisedWord]]]:
    rows = [(entry, cutting_of(comparison, row)) for entry in entries for row in rows_of(entry.marks)]
    cuttings = [closed_up(cutting) if entry.field and entry.field.comb else cutting for entry, cutting in rows]
    for (entry, cutting), line in zip(rows, reader.judged(cuttings), strict=True):
        assert entry.field
        is_alone = sum(other is entry for other, _ in rows) == 1
        words = guided(entry.field, line) if is_alone and line.words else line.words
        # A second line in a field for one is most often a correction of the first.
        entry.doubtful |= not words or not (is_alone or _has_room_for_rows(entry))
        entry.doubtful |= bool(words) and is_alone and _lacks_its_minus(comparison, entry, words[0].text)
        if not entry.field.comb:
            words = _doubted_on_print(comparison, words)
            entry.doubtful |= _is_cut_by_a_wall(comparison, cutting.box)
        elif words:
            cells = filled_cells(cutting, entry.box, entry.field.comb)
            characters = sum(len(word.text) for word in words)
            entry.doubtful |= characters != entry.field.comb and not characters == len(cells) == np.ptp(cells) + 1
        yield entry, [replace(word, doubt=word.doubt or ("weak" if entry.doubtful else None)) for word in words]


def _doubted_on_print(comparison: Comparison, words: list[RecognisedWord]) -> list[RecognisedWord]:
    """What lay on the blank's print has been cleaned away with it."""
    return [
        replace(word, doubt="struck")
        if not word.doubtful and collides(comparison.added, comparison.blank.near, word.box, word.text)
        else word
        for word in words
    ]


def _is_cut_by_a_wall(comparison: Comparison, row: Box) -> bool:
    """An upright line of the blank can hide a whole 1 or l."""
    return bool(comparison.blank.ink[within(grown(row, 0, 4))].all(axis=0).any())


def _has_room_for_rows(entry: Entry) -> bool:
    return bool(entry.field and entry.field.multiline)


def _notes(
    comparison: Comparison, entries: list[Entry], reader: LineReader
) -> Iterator[tuple[Entry, list[RecognisedWord]]]:
    """Words such as "refused", written where a signature should be."""
    cuttings = [cutting_of(comparison, entry.marks) for entry in entries]
    for entry, cutting, words in zip(entries, cuttings, reader.glance(cuttings), strict=True):
        entry.doubtful |= cutting.box[2] - cutting.box[0] < _SMALLEST_SIGNATURE or cutting.box[3] - cutting.box[1] < 12
        if any(is_legible(word.text, word.confidence) for word in words):
            entry.doubtful = True
            yield entry, [replace(word, box=cutting.on_page(word.box), doubt="handwriting") for word in words]
