"""Reads the picture of a page that has been found to lie like a registered blank."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from paperseal.core.pages import Word
from paperseal.documents.forms.alignment import Numbers, Picture, Placement
from paperseal.documents.forms.comparison import Blank, Comparison
from paperseal.documents.forms.entries import read_entries
from paperseal.documents.forms.filling import Finding, may_be_meant_for
from paperseal.documents.forms.known_page import KnownPage
from paperseal.documents.forms.masks import below, closed, evened
from paperseal.documents.forms.notes import read_notes, without_show_through, writing_among
from paperseal.documents.forms.ownership import Entry, share_out
from paperseal.documents.forms.print_changes import differences
from paperseal.documents.forms.revisions import is_another_revision, sentences_among
from paperseal.documents.forms.rewording import reread
from paperseal.documents.forms.writing import LineReader
from paperseal.documents.geometry import Box, area, holds_middle, union
from paperseal.documents.marks.surface import Area, pieces
from paperseal.documents.ocr.engine import Recipe, RecognisedWord, mean_confidence
from paperseal.documents.ocr.recognition import Recognisers, Recognition
from paperseal.documents.ocr.spelling import EMPTY_BOX
from paperseal.documents.reading.reading_order import in_reading_order

# Of the blank's words. If more differ it is not this form, or too poor a copy to take the blank's word for.
_MOST_DIFFERENT = 0.4
_MOST_MARKS = 6000


@dataclass(frozen=True)
class ScannedCopy:
    read: Recognition
    findings: list[Finding]
    # How many of the blank's words it does not show as they were.
    changes: int


def read_copy(
    known: KnownPage, picture: Picture, placement: Placement, engines: Recognisers, recipe: Recipe
) -> ScannedCopy | None:
    """None if it is another form, or another revision."""
    window = _window(picture, placement)
    if window is None:
        return None
    comparison, printed, entries = _laid_over(known, picture, placement, window)
    if len(comparison.marks) > _MOST_MARKS:
        return None
    boxes = np.array([word.box for word in printed]).reshape(-1, 4)
    others = share_out(comparison, without_show_through(comparison, engines, recipe), entries, boxes)
    differing = differences(comparison, boxes, [mark for entry in entries for mark in entry.marks])
    if len(differing) > max(4, _MOST_DIFFERENT * len(printed)):
        return None
    reader = LineReader(engines.engine_for(recipe.languages), recipe)
    rewording = reread(comparison, printed, differing, others, reader)
    if is_another_revision(printed, rewording.reprinted, []):
        return None
    glyph = known.template.facts.glyph
    notes, unread = read_notes(comparison, writing_among(comparison, others, glyph), printed, engines, recipe, glyph)
    if is_another_revision(printed, rewording.reprinted, sentences_among(notes)):
        return None
    notes = [_doubted_among(printed, rewording.gone, word) for word in notes]
    _doubt_beside(entries, [word.box for word in notes] + unread)

    words = [replace(word, doubt=None) if word.doubtful else word for word in printed]
    words = [word for at, word in enumerate(words) if at not in rewording.gone] + rewording.found
    words.sort(key=lambda word: (word.line, 0 if word.angle else word.box[0]))
    first = 1 + max((word.line for word in printed), default=0)
    names: dict[Box, str] = {}
    for line, (entry, written) in enumerate(read_entries(comparison, entries, reader), first):
        words += [replace(word, line=line) for word in written]
        names |= {word.box: entry.field.name for word in written if entry.field and entry.field.kind != "signature"}
    words = in_reading_order(words + [replace(word, line=-1 - word.line) for word in notes])

    def on_page(boxes: list[Box]) -> list[Box]:
        return placement.on_page(np.array(boxes).reshape(-1, 4) + window[:2] * 2, picture.shape)

    placed = zip(words, on_page([word.box for word in words]), strict=True)
    read = Recognition(
        placement.turn,
        [_word(word, box, names.get(word.box)) for word, box in placed if area(box)],
        [box for box in on_page(rewording.unread + unread) if area(box)],
        mean_confidence(words),
        reader.engine.describe(recipe).model_copy(update={"recipe": "form"}),
    )
    spans = on_page([union([entry.box, *(mark.box for mark in entry.marks)]) for entry in entries])
    findings = [
        Finding(entry.field, entry.option, box, span, bool(entry.marks), entry.doubtful or _is_cut_off(box))
        for entry, box, span in zip(entries, on_page([entry.box for entry in entries]), spans, strict=True)
        if entry.field
    ]
    return ScannedCopy(read, findings, len(rewording.gone))


def _window(picture: Picture, placement: Placement) -> Area | None:
    """The blank, and as much around it as has marks on paper. None if that is far more than the blank."""
    rows, columns = placement.shape
    factor = 2 ** max(0, round(np.log2(4 * placement.scale)))
    small = picture.shrunk(factor)
    ink = below(evened(small, 5), 190)
    outline = placement.of(np.array([(8, 8), (columns - 8, 8), (columns - 8, rows - 8), (8, rows - 8)])) / factor
    paper = closed(small, 5, 5) > 0.6 * np.percentile(small[::4, ::4], 80)
    cv2.fillConvexPoly(ink, outline.astype(np.int32), 0)
    spots: Numbers = np.array(pieces(ink * paper)).reshape(-1, 4)
    sides = spots[:, 2:] - spots[:, :2]
    spots = spots[(sides.min(axis=1) >= 2) & (sides.max(axis=1) >= 4) & (sides.max(axis=1) < 30 * sides.min(axis=1))]
    if len(spots) < 2:
        return 0, 0, columns, rows
    reach = placement.blank_points(spots.reshape(-1, 2) * float(factor))
    low, high = np.minimum(reach.min(axis=0) - 48, 0), np.maximum(reach.max(axis=0) + 48, (columns, rows))
    left, top, right, bottom = (4 * int(side / 4) for side in (*low, *high))
    return (left, top, right, bottom) if np.prod(high - low) < 3 * rows * columns else None


def _laid_over(
    known: KnownPage, picture: Picture, placement: Placement, window: Area
) -> tuple[Comparison, list[RecognisedWord], list[Entry]]:
    """All in the pixels of the window."""
    (rows, columns), (left, top, right, bottom) = placement.shape, window

    def moved(box: Box) -> Box:
        return box[0] - left, box[1] - top, box[2] - left, box[3] - top

    blank, printed = known.blank, known.printed
    if window != (0, 0, columns, rows):
        margins = (-top, bottom - rows), (-left, right - columns)
        blank = Blank(np.pad(known.template.picture, margins, constant_values=255))
        printed = [replace(word, box=moved(word.box)) for word in printed]
    entries = [Entry(field, option, moved(box)) for field, option, box in known.areas]
    entries += [Entry(None, None, word.box) for word in printed if word.text == EMPTY_BOX]
    comparison = Comparison(blank, picture.warped(placement, window), (-left, -top, columns - left, rows - top))
    return comparison, [word for word in printed if word.text != EMPTY_BOX], entries


def _doubt_beside(entries: list[Entry], notes: list[Box]) -> None:
    """What is written just beside a field may be its value, or a correction of it."""
    filled = {entry.field.name for entry in entries if entry.field and entry.marks}
    for entry in entries:
        is_empty = entry.field is not None and entry.field.kind != "signature" and entry.field.name not in filled
        entry.doubtful |= any(may_be_meant_for(entry.box, box, is_empty=is_empty) for box in notes)


def _doubted_among(printed: list[RecognisedWord], gone: set[int], note: RecognisedWord) -> RecognisedWord:
    """What is added in a line whose print has changed may be a scrap of that print."""
    level = (0, note.box[1], np.inf, note.box[3])
    return (
        replace(note, doubt=note.doubt or "marks") if any(holds_middle(level, printed[at].box) for at in gone) else note
    )


def _is_cut_off(box: Box) -> bool:
    return min(box[:2]) <= 0 or max(box[2:]) >= 1


def _word(word: RecognisedWord, box: Box, field: str | None) -> Word:
    return Word(
        text=word.text,
        box=box,
        confidence=round(word.confidence),
        line=word.line,
        source="ocr",
        angle=word.angle,
        doubtful=word.doubtful,
        doubt=word.doubt,
        alternative=word.alternative,
        field=field,
    )
