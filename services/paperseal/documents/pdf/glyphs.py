"""The single glyphs that a page draws, and a way to replay the page with only some of them."""

import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import hypot
from typing import Any

from pymupdf import mupdf

from paperseal.documents.geometry import Box

UNMAPPED = "\ufffd"
_CELL = 0.02  # Points.
_IDENTITY = mupdf.FzMatrix()


@dataclass(eq=False, slots=True)
class Shape:
    """A glyph of a font, with the characters that the PDF says it stands for."""

    font: Any
    # The same for all the shapes of one font.
    font_id: int
    number: int
    text: str
    # Around its ink, in ems with y upwards. None for a space.
    bounds: Box | None
    advance: float

    @property
    def is_telling(self) -> bool:
        """Whether it can change a meaning. Word processors leave spaces, rules and control signs everywhere."""
        return any(unicodedata.category(each)[0] in "LNPS" and each not in ("_", UNMAPPED) for each in self.text)


@dataclass(eq=False, slots=True)
class Glyph:
    shape: Shape
    # In points, on the page as displayed.
    origin: tuple[float, float]
    box: Box | None
    # MuPDF's records of it. A ligature has one for each character.
    items: list[Any]

    def rename(self, character: str) -> None:
        """Changes what extraction gives for it from now on."""
        self.items[0].ucs = ord(character)
        for item in self.items[1:]:
            item.ucs = -1


@dataclass(eq=False, slots=True)
class Run:
    """Glyphs that are painted in one go: in one font and colour, within one clip, with nothing painted between them."""

    # The display list that the rest points into, which must outlive it.
    source: Any
    span: Any
    # MuPDF's text that holds the span, perhaps with others.
    text: Any
    # From the space in which the run's origins are given, to the page.
    matrix: Any
    painted: bool
    # It is in the cell of a pattern, and shows wherever that is repeated.
    tiled: bool
    glyphs: list[Glyph] = field(default_factory=list)
    # The length of an em along the line, in points.
    em: float = 0


class TextDevice(mupdf.FzDevice2):  # type: ignore[misc,unused-ignore]
    """Lists the runs that are played to it from a display list. With no list, it only counts their glyphs."""

    def __init__(self, source: Any = None) -> None:
        super().__init__()
        self._source = source
        self.runs: dict[int, Run] = {}
        self.count = 0
        self.has_actual_text = False
        self._tiles = 0
        texts = "fill_text", "stroke_text", "clip_text", "clip_stroke_text", "ignore_text"
        for call in (*texts, "begin_metatext", "begin_tile", "end_tile"):
            getattr(self, f"use_virtual_{call}")()

    def fill_text(self, _: Any, text: Any, matrix: Any, space: Any, colour: Any, alpha: float, *rest: Any) -> None:
        self._add(text, matrix, painted=alpha > 0)

    def stroke_text(self, _: Any, text: Any, pen: Any, matrix: Any, *paint: Any) -> None:
        self.fill_text(_, text, matrix, *paint)

    def clip_text(self, _: Any, text: Any, matrix: Any, *rest: Any) -> None:
        self._add(text, matrix, painted=True)

    def clip_stroke_text(self, _: Any, text: Any, pen: Any, matrix: Any, *rest: Any) -> None:
        self._add(text, matrix, painted=True)

    def ignore_text(self, _: Any, text: Any, matrix: Any) -> None:
        self._add(text, matrix, painted=False)

    def begin_metatext(self, _: Any, kind: int, text: Any) -> None:
        self.has_actual_text |= kind == mupdf.FZ_METATEXT_ACTUALTEXT

    def begin_tile(self, *_: Any) -> int:
        self._tiles += 1
        return 0  # It is not in a cache, so its contents follow.

    def end_tile(self, _: Any) -> None:
        self._tiles -= 1

    def _add(self, text: Any, matrix: Any, *, painted: bool) -> None:
        span = text.head
        while span:
            self.count += span.len
            if self._source is not None:
                run = Run(self._source, span, text, mupdf.FzMatrix(matrix), painted, self._tiles > 0)
                # Text that is both filled and stroked comes twice.
                self.runs.setdefault(int(span.this), run).painted |= painted
            span = span.next


def list_glyphs(runs: Collection[Run]) -> None:
    """Fills in the glyphs of the painted runs."""
    shapes: dict[tuple[int, int, str], Shape] = {}
    for run in (run for run in runs if run.painted):
        font, place, size = run.span.font, run.matrix, mupdf.ll_fz_concat(run.span.trm, run.matrix.internal())
        font_id, run.em = int(font.this), hypot(size.a, size.b)
        pa, pb, pc, pd, pe, pf = place.a, place.b, place.c, place.d, place.e, place.f
        a, b, c, d = size.a, size.b, size.c, size.d
        for items in _records(run):
            first = items[0]
            key = font_id, first.gid, "".join([_character(item.ucs) for item in items])
            if key not in shapes:
                shapes[key] = Shape(font, *key, bounds_of(font, first.gid), first.adv)
            shape, u, v = shapes[key], first.x, first.y
            x, y, box = u * pa + v * pc + pe, u * pb + v * pd + pf, None
            if shape.bounds:
                left, bottom, right, top = shape.bounds
                (ax, bx), (cx, dx) = sorted((left * a, right * a)), sorted((bottom * c, top * c))
                (ay, by), (cy, dy) = sorted((left * b, right * b)), sorted((bottom * d, top * d))
                box = x + ax + cx, y + ay + cy, x + bx + dx, y + by + dy
            run.glyphs.append(Glyph(shape, (x, y), box, items))


@contextmanager
def only(kept: Collection[Run], runs: Collection[Run], *, but: Collection[Glyph] = ()) -> Iterator[None]:
    """While it lasts, the drawing that `runs` came from holds only the `kept` ones, less some glyphs."""
    left_out = [(run.span, run.span.len) for run in set(runs) - set(kept)]
    blanked = [(item, item.gid, item.ucs) for glyph in set(but) for item in glyph.items]
    for span, _ in left_out:
        span.len = 0
    for item, _, _ in blanked:
        item.gid = item.ucs = -1  # MuPDF's own marks for no glyph and no character.
    try:
        yield
    finally:
        for span, length in left_out:
            span.len = length
        for item, number, character in blanked:
            item.gid, item.ucs = number, character


def cells_around(x: float, y: float) -> list[tuple[int, int]]:
    """The cell of a fine grid that holds an origin, and then its neighbours, since MuPDF's own sums round otherwise."""
    column, row = (round(x / _CELL), round(y / _CELL)) if abs(x) + abs(y) < 1e9 else (0, 0)
    return [(column + right, row + down) for right in (0, -1, 1) for down in (0, -1, 1)]


def _records(run: Run) -> list[list[Any]]:
    grouped: list[list[Any]] = []
    for item in map(mupdf.FzTextSpan(run.span).items, range(run.span.len)):
        if item.gid >= 0 or not grouped:
            grouped.append([item])
        else:
            grouped[-1].append(item)
    return grouped


def _character(code: int) -> str:
    return chr(code) if 0 < code <= 0x10FFFF else UNMAPPED


def bounds_of(font: Any, number: int) -> Box | None:
    if number < 0:
        return None
    box = mupdf.ll_fz_bound_glyph(font, number, _IDENTITY.internal())
    return (box.x0, box.y0, box.x1, box.y1) if min(box.x1 - box.x0, box.y1 - box.y0) > 0.005 else None
