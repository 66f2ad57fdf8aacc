"""Puts a page's digital and recognised words together, and says how far the result can be trusted."""

from collections import Counter
from collections.abc import Sequence

from paperseal.core.pages import WHOLE_PAGE, Box, Page, Turn, Word
from paperseal.documents.geometry import area, overlap, quarter, turned
from paperseal.documents.ocr.engine import characters
from paperseal.documents.ocr.ink import Ink
from paperseal.documents.ocr.recognition import Recognition
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX
from paperseal.documents.reading.claims import settled, unsettled, with_ticks
from paperseal.documents.reading.earlier_text import with_earlier_text
from paperseal.documents.reading.reading_order import in_reading_order
from paperseal.documents.sheet import Sheet, is_marked, joined, under

# On a scan, no more digital text than this is a fax header or a page number.
_STAMP_CHARACTERS = 150


def without_ocr(sheet: Sheet, ink: Ink | None, *, ocr: bool, separator: bool) -> Page:
    has_ink = ink is not None and not ink.is_empty
    own = settled(list(sheet.text), [], []) if ocr else unsettled(list(sheet.text))
    earlier = list(sheet.hidden_words)
    if ocr or not has_ink:
        # An earlier pass leaves a stray sign or two on a blank sheet. Real words may mean that it saw more than we do.
        real = [word for word in earlier if sum(map(str.isalnum, word.text)) >= 4]
        earlier = [word.doubted("file_text") for word in real]
    words = _merged(sheet, *with_ticks(own.words, earlier))
    turn = 0 if sheet.is_scan else _turn_of_text(words)
    regions = [turned(region, turn) for region in (*own.unread_regions, *sheet.conflicts)]
    blank = not (words or regions or has_ink or separator or sheet.is_doubtful)
    if ocr and not (words or regions or blank or separator):
        regions = [WHOLE_PAGE]
    verdict: dict[str, object] = {"blank": blank, "separator": separator}
    verdict["replaces_text"] = sheet.misleads or own.misleads
    if earlier:
        verdict["confidence"] = 0  # Nobody here has measured it.
    return _page(sheet, turn, _turned(words, turn)).model_copy(update=verdict | _unread(regions))


def with_ocr(sheet: Sheet, read: Recognition) -> Page:
    # A sideways picture does not turn a page of upright text.
    is_typed = is_digital(sheet) and characters(sheet.words) > characters(read.words)
    turn = _turn_of_text(sheet.words) if is_typed else read.turn
    known, further = _turned(list(sheet.words), turn), quarter(turn - read.turn)
    found = [word for word in _turned(read.words, further) if not any(_repeats(word, each) for each in known)]
    regions = [turned(region, further) for region in read.unread_regions]
    knows_accents = read.engine is not None and read.engine.name == "pp-ocr"
    found, regions = with_earlier_text(_turned(_on_marks(sheet), turn), found, regions, knows_accents=knows_accents)
    own = settled(_turned(list(sheet.text), turn), found, regions)
    regions = own.unread_regions + [turned(region, turn) for region in sheet.conflicts]
    # A scan that is not blank and gave nothing may be a photograph, or writing of a kind that nothing here knows.
    if not (found or regions or is_digital(sheet)):
        regions = [WHOLE_PAGE]
    verdict = _unread(regions) | {
        # Digital text has no say here, or a typed cover note would vouch for the bad scan pasted under it.
        "confidence": int(read.confidence) if found or regions else 100,
        "engine": read.engine,
        "replaces_text": sheet.misleads or own.misleads,
    }
    return _page(sheet, turn, _merged(sheet, *with_ticks(own.words, own.others), turn)).model_copy(update=verdict)


def _on_marks(sheet: Sheet) -> list[Word]:
    pixels = sheet.pixels
    return [word for word in sheet.hidden_words if pixels is not None and is_marked(under(pixels, word.box))]


def _unread(regions: list[Box]) -> dict[str, object]:
    return {"unread": bool(regions), "unread_regions": tuple(regions)}


def is_digital(sheet: Sheet) -> bool:
    return characters(sheet.words) > (_STAMP_CHARACTERS if sheet.is_scan else 0)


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
        replaces_hidden_text=sheet.has_hidden_text,
    )


def _merged(sheet: Sheet, known: list[Word], more: list[Word], turn: int = 0) -> list[Word]:
    """Digital text alone keeps the order that its author gave it, unless it was amended, and a scan its engine's."""
    if not known or (not (more or sheet.has_hidden_text or any(map(_is_laid_over, known)))):
        return known or more
    words = joined(known, more)
    return in_reading_order(words, aspect=sheet.height / sheet.width if turn % 180 else sheet.width / sheet.height)


def _is_laid_over(word: Word) -> bool:
    """Fields and boxes are drawn after the labels that they belong to."""
    return word.source == "field" or word.text in (EMPTY_BOX, TICKED_BOX)


def _turn_of_text(words: Sequence[Word]) -> Turn:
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
