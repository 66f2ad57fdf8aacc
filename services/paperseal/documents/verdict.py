"""Puts a page's digital and recognised words together, and says how far the result can be trusted."""

from collections import Counter
from collections.abc import Iterable

from paperseal.core.pages import Page, Turn, Word
from paperseal.documents.geometry import area, overlap, quarter, turned
from paperseal.documents.ocr.ink import Ink
from paperseal.documents.ocr.recognition import Recognition
from paperseal.documents.reading_order import in_reading_order
from paperseal.documents.sheet import Sheet

_SURE = 80
# Fewer marks than this, beside more digital text, are a logo, a signature or a chart and not a scan.
_ORNAMENT_GLYPHS = 60


def without_ocr(sheet: Sheet, ink: Ink | None, *, separator: bool, keep_hidden: bool) -> Page:
    words = _merged(sheet, list(sheet.words), list(sheet.hidden_words) if keep_hidden else [])
    has_ink = ink is not None and not ink.is_empty
    turn = 0 if has_ink else _turn_of_text(words)
    return _page(sheet, turn, _turned(words, turn)).model_copy(
        update={"blank": not (words or has_ink or separator or sheet.is_doubtful), "separator": separator}
    )


def needs_ocr(sheet: Sheet, ink: Ink) -> bool:
    """The boxes and shading of a digital form are no reason to run an engine."""
    is_decoration = sheet.words and len(ink.lettering) < 3 and not _fills_page(ink, _characters(sheet.words))
    return not ink.is_empty and not is_decoration


def with_ocr(sheet: Sheet, ink: Ink, read: Recognition) -> Page:
    sure = [word for word in read.words if word.confidence >= _SURE and sum(map(str.isalnum, word.text)) >= 2]
    digital = _characters(sheet.words)
    is_ornament = digital > read.glyphs and read.glyphs < _ORNAMENT_GLYPHS and not _fills_page(ink, digital)
    # A sideways picture does not turn a page of upright text.
    turn = read.turn if _characters(read.words) > digital else _turn_of_text(list(sheet.words))
    known = _turned(list(sheet.words), turn)
    recognised = _turned(sure if is_ornament else read.words, quarter(turn - read.turn))
    if known:
        recognised = [word for word in recognised if not any(_repeats(word, other) for other in known)]
    confidence = read.confidence
    if is_ornament:
        confidence = (100 * digital + read.confidence * read.glyphs) / (digital + read.glyphs)
    unread = not is_ornament and (not read.words or (read.glyphs >= 20 and read.missed_glyphs > read.glyphs / 2))
    verdict = {
        "confidence": int(confidence),
        "unread": unread,
        "engine": read.engine,
        "replaces_hidden_text": sheet.has_hidden_text,
    }
    return _page(sheet, turn, _merged(sheet, known, recognised, turn)).model_copy(update=verdict)


def _fills_page(ink: Ink, digital_characters: int) -> bool:
    """Whether the digital text is only a stamp, such as a fax header, on a page whose content is the picture."""
    return digital_characters < 100 and bool(ink.mask.mean() > 255 * 0.03)


def _page(sheet: Sheet, turn: Turn, words: list[Word]) -> Page:
    width, height = (sheet.height, sheet.width) if turn % 180 else (sheet.width, sheet.height)
    return Page(
        width=round(width, 3),
        height=round(height, 3),
        turn=turn,
        words=tuple(words),
        confidence=100,
        blank=False,
        separator=False,
        unread=False,
        engine=None,
    )


def _merged(sheet: Sheet, known: list[Word], more: list[Word], turn: int = 0) -> list[Word]:
    """Digital text alone keeps the order that its author gave it, and a scan that of its engine."""
    if not known or (not more and all(word.source == "digital" for word in known)):
        return known or more
    first = max(word.line for word in known) + 1
    words = known + [word.model_copy(update={"line": first + word.line}) for word in more]
    return in_reading_order(words, aspect=sheet.height / sheet.width if turn % 180 else sheet.width / sheet.height)


def _turn_of_text(words: list[Word]) -> Turn:
    """A digital page is shown as its author meant, unless all of its text is on its side."""
    angles = Counter(word.angle for word in words)
    return quarter(-next(iter(angles))) if len(angles) == 1 and len(words) >= 10 else 0


def _turned(words: list[Word], turn: Turn) -> list[Word]:
    if not turn:
        return words
    return [
        word.model_copy(update={"box": turned(word.box, turn), "angle": quarter(word.angle + turn)}) for word in words
    ]


def _repeats(word: Word, known: Word) -> bool:
    return word.text == known.text and overlap(word.box, known.box) > area(word.box) / 2


def _characters(words: Iterable[Word]) -> int:
    return sum(len(word.text) for word in words)
