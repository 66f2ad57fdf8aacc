"""Finds the lines, boxes and combs of a blank that look like fields, and guesses their names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from paperseal.core.accents import without_accents
from paperseal.core.forms.definition import Area, FormField
from paperseal.core.pages import FieldKind
from paperseal.documents.forms.masks import opened, spread
from paperseal.documents.forms.template import PageFacts
from paperseal.documents.geometry import Box, area, fractions, holds_middle, overlap, turned, union
from paperseal.documents.marks.cells import open_combs, rows_of_cells
from paperseal.documents.marks.surface import Mask, grown, pieces, surface_of, within
from paperseal.documents.ocr.spelling import has_letters
from paperseal.documents.sheet import Grey

_SIGNATURE = re.compile(r"\b(signature|firma|unterschrift)\b|\b(signed by|sign here)\W*$|^signed\W*$", re.IGNORECASE)
# In pixels: the room that writing needs over a line, and the most that it is given.
_LEAST_ROOM, _MOST_ROOM = 24, 54
_MOST_LABEL_WORDS = 5


def proposals_on(page: int, picture: Grey, facts: PageFacts, taken: Sequence[Box]) -> list[FormField]:
    """In reading order. `taken` are the boxes of the fields that the upright page has already."""
    rows, columns = picture.shape
    words = [(word.text, _scaled(word.box, picture)) for word in facts.printed if has_letters(word.text)]
    busy = [_scaled(box, picture) for box in taken]
    found = []
    for box, kind, comb in _places(picture, facts.glyph, [box for _, box in words]):
        if any(overlap(box, other) > 0.3 * min(area(box), area(other)) for other in busy):
            continue
        busy.append(box)
        label = _label(box, words, follows=kind == "box")
        found.append(
            FormField(
                name="_".join(re.findall(r"[^\W_]+", without_accents(label).lower()))[:60] or kind,
                label=label[:300],
                kind="signature" if kind == "text" and _SIGNATURE.search(label) else kind,
                areas=(Area(page=page, box=turned(fractions(box, columns, rows), 360 - facts.turn)),),
                comb=comb,
            )
        )
    return sorted(found, key=lambda field: (round(field.areas[0].box[3] * 80), field.areas[0].box[0]))


def named_apart(proposals: Sequence[FormField], fields: Sequence[FormField]) -> tuple[FormField, ...]:
    used, times = {field.name for field in fields}, Counter[str]()
    result = []
    for proposal in proposals:
        name = proposal.name
        while name in used:
            times[proposal.name] += 1
            name = f"{proposal.name}_{times[proposal.name] + 1}"
        used.add(name)
        result.append(proposal.model_copy(update={"name": name}))
    return tuple(result)


def _scaled(box: Box, picture: Grey) -> Box:
    rows, columns = picture.shape
    return box[0] * columns, box[1] * rows, box[2] * columns, box[3] * rows


def _places(picture: Grey, glyph: float, words: list[Box]) -> Iterator[tuple[Box, FieldKind, int | None]]:
    surface = surface_of(picture, glyph)
    # Thickened, since a scanned line steps from one row of pixels to the next.
    level = opened(spread(surface.ink, 1, 3), round(2.5 * glyph), 1)
    for word in words:
        level[within(grown(word, 0, -1))] = 0
    lines = [grown(line, 0, -1) for line in pieces(level) if line[3] - line[1] < 10 + 0.03 * (line[2] - line[0])]
    for cells in (*rows_of_cells(surface), *open_combs(surface, lines)):
        box = union(cell.inside for cell in cells)
        if not any(holds_middle(word, box) or holds_middle(box, word) for word in words):
            is_box = len(cells) == 1 and cells[0].width < 3 * glyph
            yield box, "box" if is_box else "text", len(cells) if len(cells) > 1 else None
    for line in lines:
        for box in _room_over(line, surface.ink, level, glyph):
            yield box, "box" if box[2] - box[0] < 4 * glyph else "text", None


def _room_over(line: Box, ink: Mask, level: Mask, glyph: float) -> Iterator[Box]:
    """The stretches of a line that have clear paper over them."""
    left, top, right, bottom = line
    base = (top + bottom) / 2
    region = within((left, base - _MOST_ROOM, right, base))
    above = ((ink[region] > 0) & (level[region] == 0))[::-1]
    above[round(base - top) + 3 :] |= level[region][::-1][round(base - top) + 3 :] > 0
    if len(above) < _MOST_ROOM:
        return
    above[:3] = False
    room = np.where(above.any(axis=0), above.argmax(axis=0), _MOST_ROOM)
    edges = np.flatnonzero(np.diff(room >= _LEAST_ROOM, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in edges.tolist():
        is_whole = stop - start > 0.9 * (right - left)
        if stop - start >= (2.5 if is_whole else 7) * glyph:
            yield left + start, base - np.percentile(room[start:stop], 5), left + stop, base


def _label(box: Box, words: list[tuple[str, Box]], *, follows: bool) -> str:
    """The words beside a place, or else those just over or under it. A box's label `follows` it."""
    left, top, right, bottom = box
    height = min(bottom - top, _MOST_ROOM)

    def inside(*region: float) -> list[tuple[str, Box]]:
        held = (word for word in words if holds_middle((region[0], region[1], region[2], region[3]), word[1]))
        return sorted(held, key=lambda word: word[1][0])

    before = _run(inside(left - 900, bottom - height, left, bottom)[::-1], box, 150)[::-1]
    after = _run(inside(right, bottom - height, right + 900, bottom + 4), box, 50)
    over = _run(inside(left - 10, top - 32, right, top), None, 0)
    under = _run(inside(left - 10, bottom, right, bottom + 32), None, 0)
    ways = (after, before) if follows else (before, over, under)
    return " ".join(next(filter(None, ways), [])).strip(" :")


def _run(words: list[tuple[str, Box]], place: Box | None, reach: float) -> list[str]:
    """The first words, if they start within reach of the place, up to a wide gap."""
    if not words or (place and _gap(place, words[0][1]) > reach):
        return []
    texts = [words[0][0]]
    for (_, before), (text, box) in pairwise(words[:_MOST_LABEL_WORDS]):
        if _gap(before, box) > 26:
            break
        texts.append(text)
    return texts


def _gap(one: Box, other: Box) -> float:
    return max(one[0] - other[2], other[0] - one[2])
