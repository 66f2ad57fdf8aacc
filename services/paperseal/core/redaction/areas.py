"""Which areas of a page are blacked out, and what is left of its words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from paperseal.core.pages import Box, Page, Word
from paperseal.core.phrases import Text
from paperseal.core.redaction.marks import Found, Marks

# Margins around a word, as shares of its line's height: along the line, and across it. OCR's box can cut a letter.
_MARGINS = {"ocr": (0.25, 0.15), "reviewer": (0.25, 0.15), "digital": (0.1, 0.05), "field": (0.1, 0.05)}
# An area takes a word from the text once it covers this much of its line's height, each way.
_COVERING = 0.4


def found_on(page: Page, at: tuple[int, int], marks: Marks, fields: Iterable[tuple[str, Box]]) -> Iterator[Found]:
    """`at` is the output and the page. `marks` hold the words and boxes of this page alone."""

    def found(boxes: tuple[Box, ...], **facts: object) -> Found:
        text = " ".join(word.text for word in page.words if is_covered(word, boxes, page))
        return Found.model_validate({"output": at[0], "page": at[1], "text": text, "boxes": boxes} | facts)

    spared = {each.word for each in marks.spared}
    text = Text(page.words if marks.phrases else ())
    for phrase in marks.phrases:
        for match in text.find(phrase, with_variants=True):
            first, boxes = match.words.start, around(page.words[match.words.start : match.words.stop], page)
            yield found(boxes, phrase=phrase, word=first, near_miss=not match.exact, spared=first in spared)
    for name, box in fields:
        # With all of any word that sticks out of the field.
        inside = [word for word in page.words if is_covered(word, [box], page)]
        yield found((box, *around(inside, page)), field=name)
    yield from (found(around([page.words[each.word]], page)) for each in marks.words)
    yield from (found((each.box,)) for each in marks.boxes)


def around(words: Sequence[Word], page: Page) -> tuple[Box, ...]:
    """A box for each line of these words, so that the copy does not show where one ends and the next begins."""
    boxes = []
    for _, line in groupby(words, lambda word: (word.line, word.angle)):
        lefts, tops, rights, bottoms = zip(*(_with_margin(word, page) for word in line), strict=True)
        boxes.append((max(0.0, min(lefts)), max(0.0, min(tops)), min(1.0, max(rights)), min(1.0, max(bottoms))))
    return tuple(boxes)


def is_covered(word: Word, boxes: Iterable[Box], page: Page) -> bool:
    """Whether any of its letters is under a box. Then all of it goes, or the text would give those letters away."""
    left, top, right, bottom = word.box
    for box in boxes:
        if box[0] <= right and left <= box[2] and box[1] <= bottom and top <= box[3]:
            length, height = _extent(word.box, word, page)
            shared = max(left, box[0]), max(top, box[1]), min(right, box[2]), min(bottom, box[3])
            along, across = _extent(shared, word, page)
            if across >= _COVERING * height and along >= min(_COVERING * height, length / 2):
                return True
    return False


def is_inside(box: Box, boxes: Iterable[Box]) -> bool:
    return any(each[0] <= box[0] and each[1] <= box[1] and box[2] <= each[2] and box[3] <= each[3] for each in boxes)


def redacted(page: Page, boxes: Sequence[Box]) -> Page:
    """The copy's page. All its words go into the invisible layer, since it keeps none of the original's objects."""
    words = tuple(word for word in page.words if not is_covered(word, boxes, page))
    unread = tuple(box for box in page.unread_regions if not is_inside(box, boxes))
    changes = {"words": words, "unread_regions": unread, "unread": bool(unread), "replaces_text": True}
    return page.model_copy(update=changes)


def still_says(read: Sequence[Word], phrases: Iterable[str], copy: Page, spared: Sequence[Box]) -> bool:
    """Whether the words that were read back from a page of the copy hold a phrase, outside the matches that stay.

    A near miss does not count where the copy has a word that was read with confidence and was no match.
    """
    text = Text(read)
    sure = [word.box for word in copy.words if not word.doubtful]
    for match in (each for phrase in phrases for each in text.find(phrase, with_variants=True)):
        excuses = spared if match.exact else [*spared, *sure]
        if not all(is_covered(read[place], excuses, copy) for place in match.words):
            return True
    return False


def _extent(box: Box, word: Word, page: Page) -> tuple[float, float]:
    """In points, along the word's line and across it."""
    width, height = (box[2] - box[0]) * page.width, (box[3] - box[1]) * page.height
    return (height, width) if word.angle % 180 else (width, height)


def _with_margin(word: Word, page: Page) -> Box:
    along, across = (share * _extent(word.box, word, page)[1] for share in _MARGINS[word.source])
    x, y = (across, along) if word.angle % 180 else (along, across)
    left, top, right, bottom = word.box
    return left - x / page.width, top - y / page.height, right + x / page.width, bottom + y / page.height
