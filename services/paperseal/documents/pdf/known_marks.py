"""Takes out of a page's picture what its digital words already account for."""

import numpy as np

from paperseal.core.pages import Box, Word
from paperseal.documents.geometry import holds_middle
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX
from paperseal.documents.sheet import Grey, is_marked, under

_DARK = 128


def take_boxes(words: list[Word], typed: list[Word], pixels: Grey) -> list[Word]:
    """Wipes the boxes among the words. One that looks otherwise than the PDF says becomes doubtful, as it looks.

    `typed` are the glyphs that the fields draw in their boxes, which are not in the picture.
    """
    checked = []
    for word in words:
        if word.text in (EMPTY_BOX, TICKED_BOX):
            glyphs = [each.text for each in typed if holds_middle(word.box, each.box)]
            looks = TICKED_BOX if _looks_ticked(word, glyphs, under(pixels, word.box)) else EMPTY_BOX
            if looks != word.text:
                word = word.doubted("file_text", text=looks, source="ocr", confidence=50, alternative=word.text)
            under(pixels, word.box, inset=-0.15)[:] = np.median(under(pixels, word.box, inset=-0.6))
        checked.append(word)
    return checked


def _looks_ticked(box: Word, glyphs: list[str], place: Grey) -> bool:
    if any(glyph != EMPTY_BOX for glyph in glyphs) or (box.text == TICKED_BOX and box.source == "digital"):
        return True
    # A frame need not fill its field. The benefit of the doubt goes to what the PDF says.
    rows, columns = np.nonzero(place < _DARK)
    if len(rows) and box.text == EMPTY_BOX:
        place = place[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        if min(place.shape) < max(place.shape) / 3:  # A rule that passes through it.
            return False
    middle = under(place, (0, 0, 1, 1), inset=0.33 if box.text == EMPTY_BOX else 0.22)
    return is_marked(middle) or bool(middle.mean() < _DARK)


def wipe_banners(fills: list[Box], words: list[Word], pixels: Grey) -> None:
    """With its known text left out, a dark bar behind a heading would look like writing that gave no words."""
    boxes = np.array([word.box for word in words]).reshape(-1, 4)
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
    across, down = 2 / pixels.shape[1], 2 / pixels.shape[0]
    for left, top, right, bottom in fills:
        middle = under(pixels, (left, top, right, bottom), inset=0.15)
        if middle[0, 0] > 200 or is_marked(middle) or not ((left < x) & (x < right) & (top < y) & (y < bottom)).any():
            continue
        whole = under(pixels, (left - across, top - down, right + across, bottom + down))
        is_bare = not is_marked(under(pixels, (left + across, top + down, right - across, bottom - down)))
        # Otherwise it has round corners, or holds a picture too.
        whole[True if is_bare else whole == middle[0, 0]] = 255
