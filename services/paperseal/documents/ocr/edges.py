"""Doubts the words that the edge of a scan may have cut. Engines are sure of what is left of them."""

from paperseal.core.pages import Word
from paperseal.documents.ocr.spelling import has_letters


def with_cut_words_doubted(words: list[Word], aspect: float) -> list[Word]:
    """`aspect` is the page's width over its height. A picture that reaches its text on all sides was trimmed to it."""
    margins = [_margins(word, aspect) for word in words]
    if all(min(side) < 0.5 for side in zip(*margins, strict=True)):
        return words
    return [
        word.doubted("cut_off") if _is_cut(word, *around) and not word.doubtful and has_letters(word.text) else word
        for word, around in zip(words, margins, strict=True)
    ]


def _margins(word: Word, aspect: float) -> tuple[float, ...]:
    """To the page's left, top, right and bottom, in the heights of its letters."""
    left, top, right, bottom = word.box
    height = (right - left) * aspect if word.angle % 180 else bottom - top
    return tuple(side / max(height, 1e-6) for side in (left * aspect, top, (1 - right) * aspect, 1 - bottom))


def _is_cut(word: Word, left: float, top: float, right: float, bottom: float) -> bool:
    across, down = min(left, right), min(top, bottom)
    along, beside = (down, across) if word.angle % 180 else (across, down)
    return along < 0.5 or beside <= 0
