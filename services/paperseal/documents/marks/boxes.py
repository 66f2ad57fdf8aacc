"""Takes a form's boxes and combs off the page: what is ticked, and what is written a letter to a cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import cv2
import numpy as np

from paperseal.documents.geometry import Box, area, overlap, union
from paperseal.documents.marks.cells import Cell, open_combs, rows_of_cells
from paperseal.documents.marks.rules import erase_rules, find_rules
from paperseal.documents.marks.surface import Area, Mask, Surface, cropped, grown, pieces, within
from paperseal.documents.marks.ticks import is_tick
from paperseal.documents.sheet import Grey


@dataclass(frozen=True)
class Checkbox:
    box: Box
    ticked: bool
    # It holds something that is no plain tick: a speck, a scribble or a letter.
    unclear: bool = False


@dataclass(frozen=True)
class CombValue:
    box: Box
    # Its characters set close together, as a word.
    picture: Grey
    characters: int


@dataclass
class Entries:
    checkboxes: list[Checkbox] = field(default_factory=list)
    combs: list[CombValue] = field(default_factory=list)


def take_entries(surface: Surface, typed: Sequence[Box], *, lone_boxes: bool) -> Entries:
    """Erases the page's boxes, combs and rules, so that no engine takes them for letters.

    Cells that hold one of the `typed` words of a digital page are its table's, and are only erased.
    """
    entries, ruling = Entries(), find_rules(surface)
    for row in rows_of_cells(surface):
        bounds = union(cell.inside for cell in row)
        if any(overlap(word, bounds) > area(word) / 2 for word in typed):
            continue
        if len(row) > 1 and not _holds_only_ticks(surface, row):
            entries.combs += _take_comb(surface, row)
        elif lone_boxes or is_tick(_content(surface, row[0])):
            for cell in row:
                _take_box(surface, cell, entries, alone=len(row) == 1)
    rules = erase_rules(surface, ruling)
    for row in open_combs(surface, rules):
        entries.combs += _take_comb(surface, row)
    entries.checkboxes += _take_ticks_on_blanks(surface, rules)
    return entries


def _content(surface: Surface, cell: Cell) -> Mask:
    """The ink in a cell, less dust and what is left of its walls."""
    content = surface.ink[within(grown(cell.inside, -1, -1))].copy()
    rows, columns = content.shape
    for left, top, right, bottom in pieces(content):
        by_wall = right <= 2 or bottom <= 2 or left >= columns - 2 or top >= rows - 2
        if by_wall or max(right - left, bottom - top) <= 2:
            content[top:bottom, left:right] = 0
    return content


def _holds_only_ticks(surface: Surface, row: list[Cell]) -> bool:
    filled = [content for cell in row if (content := _content(surface, cell)).any()]
    return bool(filled) and all(map(is_tick, filled))


def _take_box(surface: Surface, cell: Cell, entries: Entries, *, alone: bool) -> None:
    content = _content(surface, cell)
    if alone and not (0.7 < cell.width / cell.height < 1.4 and _stands_apart(surface, cell)):
        return
    mark = cropped(content)
    share = max(mark.shape[0] / content.shape[0], mark.shape[1] / content.shape[1])
    overflow = _overflow(surface, cell) if mark.size else None
    crosses = share > 0.85 and min(mark.shape) > 0.5 * min(content.shape) and cell.height < 2.2 * surface.glyph
    ticked = bool(mark.size) and (is_tick(content) or crosses or (overflow is not None and share > 0.5))
    if mark.size and not ticked and share > 0.3 and cell.height > 1.3 * surface.glyph:
        entries.combs += _take_comb(surface, [cell])
        return
    # A box that is inked in may be a tick that was taken back.
    unclear = is_scribble(content) if ticked else share > 0.25
    entries.checkboxes.append(Checkbox(cell.outside, ticked or unclear, bool(unclear)))
    if overflow is not None:
        region = within(_reach(cell))
        edged = cv2.dilate(overflow, np.ones((3, 3), np.uint8)) > 0
        np.copyto(surface.image[region], surface.ground[region], where=edged)
        surface.ink[region][overflow > 0] = 0
    surface.erase(grown(cell.outside, 1, 1))


def is_scribble(content: Mask) -> bool:
    """More ink than a cross has, or more strokes."""
    crossings = [
        np.count_nonzero(np.diff(lines > 0, prepend=False) & (lines > 0), axis=1).mean()
        for lines in (content, content.T)
    ]
    return bool(content.mean() > 0.65 * 255 or max(crossings) > 2.6)


def _stands_apart(surface: Surface, cell: Cell) -> bool:
    """Not a cell of a table, nor part of a Chinese character, nor a square letter within a word."""
    left, top, right, bottom = cell.outside
    gap = max(2, round(0.2 * surface.glyph), min(cell.width // 5, round(0.4 * surface.glyph)))
    beside = (left - gap - 1, top, left - 1, bottom), (right + 1, top, right + gap + 1, bottom)
    return all(surface.ink[within(side)].any(axis=1).mean() < 0.4 for side in beside)


def _reach(cell: Cell) -> Area:
    return grown(cell.outside, cell.width, cell.height)


def _overflow(surface: Surface, cell: Cell) -> Mask | None:
    """The box with its tick, within `_reach`, if the tick runs out of the box and ends there."""
    around = _reach(cell)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(surface.ink[within(around)])
    label = labels[cell.inside[3] - around[1], (cell.inside[0] + cell.inside[2]) // 2 - around[0]]
    left, top, width, height, _ = stats[label]
    outer = cell.outside
    runs_out = width > outer[2] - outer[0] + 1 or height > outer[3] - outer[1] + 1
    ends = left > 0 and top > 0 and left + width < labels.shape[1] and top + height < labels.shape[0]
    return (labels == label).astype(np.uint8) if label and runs_out and ends else None


def _take_comb(surface: Surface, row: list[Cell]) -> list[CombValue]:
    """A value for each run of filled cells. A row of a table, with more than a character to a cell, is left alone."""
    contents = [_content(surface, cell) for cell in row]
    if any(_holds_several(content, surface.glyph) for content in contents):
        return []
    values = []
    for filled, run in groupby(zip(row, contents, strict=True), lambda each: bool(each[1].any())):
        cells, masks = zip(*run, strict=True)
        if filled:
            values.append(
                CombValue(union(cell.inside for cell in cells), _closed_up(surface, cells, masks), len(cells))
            )
    for cell in row:
        surface.erase(grown(cell.outside, 1, 1))
    return values


def _holds_several(content: Mask, glyph: float) -> bool:
    tall = sorted(each for each in pieces(content) if each[3] - each[1] > 0.6 * max(glyph, len(cropped(content))))
    side_by_side = len(tall) > 1 and tall[0][2] < tall[-1][0]
    return side_by_side or (bool(tall) and cropped(content).shape[1] > 1.7 * len(cropped(content)))


def _closed_up(surface: Surface, cells: tuple[Cell, ...], contents: tuple[Mask, ...]) -> Grey:
    height = min(len(content) for content in contents)
    gap = max(1, round(0.08 * max(len(cropped(content)) for content in contents)))
    letters = []
    for cell, content in zip(cells, contents, strict=True):
        region = within(grown(cell.inside, -1, -1))
        letter = cv2.divide(surface.image[region], surface.ground[region], scale=255)
        letter[cv2.dilate(content, np.ones((3, 3), np.uint8)) == 0] = 255
        left, _, width, _ = cv2.boundingRect(content)
        letters.append(
            np.pad(letter[:height, max(0, left - 1) : left + width + 1], ((0, 0), (gap, gap)), constant_values=255)
        )
    word: Grey = np.hstack(letters, dtype=np.uint8)
    _, top, _, rows = cv2.boundingRect((word < 250).astype(np.uint8))
    return word[top : top + rows] if rows else word


def _take_ticks_on_blanks(surface: Surface, rules: list[Area]) -> Iterator[Checkbox]:
    """As in "__X__ Yes": a short rule with a tick over it and nothing else."""
    for left, top, right, bottom in rules:
        if right - left > 6 * surface.glyph:
            continue
        above = grown((left + 2, top - 1.7 * surface.glyph, right - 2, bottom), 0, 0)
        content = surface.ink[within(above)].copy()
        for piece in pieces(content):
            if piece[3] < 0.6 * surface.glyph or piece[3] - piece[1] < 0.3 * surface.glyph:  # Of the line above.
                content[within(piece)] = 0
        if content.any() and is_tick(content):
            x, y, width, height = cv2.boundingRect(content)
            tick = above[0] + x, above[1] + y, above[0] + x + width, above[1] + y + height
            surface.erase(grown(tick, 2, 2))
            yield Checkbox((tick[0], tick[1], tick[2], bottom), ticked=True)
