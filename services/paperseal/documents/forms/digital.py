"""Holds a page's own text against a blank's, for a copy that was filled in on a computer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np

from paperseal.core.pages import Page, Word
from paperseal.documents.forms.alignment import Numbers
from paperseal.documents.forms.features import folded
from paperseal.documents.forms.filling import Finding, is_legible, may_be_meant_for
from paperseal.documents.forms.known_page import KnownPage
from paperseal.documents.forms.readings import with_fields
from paperseal.documents.forms.revisions import is_another_revision, sentences_among
from paperseal.documents.geometry import Box, area, fractions, holds_middle, overlap, union
from paperseal.documents.marks.surface import block, grown, within
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.view import rotated
from paperseal.documents.sheet import Grey, under

# In the blank's pixels. Text that is drawn as a line may lie further from its place than the words around it.
_NEAR = 14
_MOST_MISSING = 0.2


@dataclass(frozen=True)
class DigitalCopy:
    page: Page
    # How many words it has in another place than the blank, or has not.
    changes: int


def digital_copy(known: KnownPage, page: Page, pixels: Grey | None) -> DigitalCopy | None:
    """`pixels` is what the page shows besides its text. None if it is another form, or another revision."""
    size = known.template.picture.shape[::-1]
    printed = [_scaled(word, size) for word in known.template.facts.words if folded(word.text)]
    shown = [word for word in page.words if folded(word.text)]
    to_blank = _placement(printed, shown, size)
    if to_blank is None:
        return None
    placed = [replace(_scaled(word, (1, 1)), box=_moved(word.box, to_blank)) for word in shown]
    pairs = _paired(printed, placed)
    # What was read from the blank's pictures, such as its logo, need not be read again.
    sources = [word.source for word in known.template.facts.words if folded(word.text)]
    usual = Counter(sources).most_common(1)[0][0]
    missing = [
        at for at in range(len(printed)) if at not in pairs and sources[at] == usual and not printed[at].doubtful
    ]
    matched = set(pairs.values())
    added = [
        at
        for at, word in enumerate(placed)
        if at not in matched and shown[at].source == "digital"
        if not any(overlap(box, word.box) for _, _, box in known.areas)
    ]
    reprinted = [at for at in missing if any(overlap(printed[at].box, placed[other].box) for other in added)]
    sentences = sentences_among([placed[at] for at in added])
    if len(missing) > _MOST_MISSING * len(printed) or is_another_revision(printed, reprinted, sentences):
        return None

    to_page = cv2.invertAffineTransform(to_blank)
    upright = None if pixels is None else rotated(pixels, page.turn)
    # A value that only runs out of its field follows straight on from what is inside.
    apart = [at for at in added if at == 0 or at - 1 in matched or not _follows_on(placed[at - 1], placed[at])]
    findings = []
    for field, option, box in known.areas:
        place = fractions(_moved(box, to_page), 1, 1)
        has_ink = upright is not None and _has_ink(under(upright, place), known.template.picture[within(box)])
        is_empty = bool(apart) and field.kind == "text" and not any(holds_middle(box, word.box) for word in placed)
        has_a_note = any(may_be_meant_for(box, placed[at].box, is_empty=is_empty) for at in apart)
        findings.append(Finding(field, option, place, place, has_ink, doubtful=has_a_note or not area(place)))
    signed = [each.box for each in findings if each.field.kind == "signature"]
    regions = [box for box in page.unread_regions if not any(holds_middle(each, box) for each in signed)]
    # The page's text is true as it stands, but a person must see that it is not the form's.
    lines = groupby(missing, lambda at: printed[at].line)
    altered = [union(printed[at].box for at in line) for _, line in lines] + sentences
    regions += [fractions(_moved(box, to_page), 1, 1) for box in altered]
    words = page.words
    for box in signed:
        scrawl = [word for word in words if word.source == "ocr" and holds_middle(box, word.box)]
        if not any(is_legible(word.text, word.confidence) for word in scrawl):
            words = tuple(word for word in words if word not in scrawl)
    page = page.model_copy(update={"words": words, "unread_regions": tuple(regions), "unread": bool(regions)})
    own = {id(shown[at]) for at in matched}
    signs = [fractions(_moved(word.box, to_page), 1, 1) for word in known.printed if not folded(word.text)]

    def is_added(word: Word) -> bool:
        is_a_sign = word.source == "digital" and not folded(word.text)
        return id(word) not in own and not (is_a_sign and any(holds_middle(word.box, box) for box in signs))

    return DigitalCopy(with_fields(page, known.registered, findings, is_added), len(missing) + len(added))


def _follows_on(before: RecognisedWord, word: RecognisedWord) -> bool:
    return word.line == before.line and word.box[0] - before.box[2] < word.box[3] - word.box[1]


def _scaled(word: Word, size: Sequence[int]) -> RecognisedWord:
    left, top, right, bottom = word.box
    box = left * size[0], top * size[1], right * size[0], bottom * size[1]
    return RecognisedWord(
        word.text, box, word.confidence, word.line, word.angle, doubt=(word.doubt or "weak") if word.doubtful else None
    )


def _moved(box: Box, matrix: Numbers) -> Box:
    (across, _, right), (_, down, lower) = matrix.tolist()
    return box[0] * across + right, box[1] * down + lower, box[2] * across + right, box[3] * down + lower


def _middle(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def _placement(printed: list[RecognisedWord], shown: list[Word], size: Sequence[int]) -> Numbers | None:
    """From fractions of the page to the blank's pixels, by the words that both have once. Printing may scale a page."""
    counts = Counter(word.text for word in printed), Counter(word.text for word in shown)
    places = {word.text: _middle(word.box) for word in printed}
    anchors = [word for word in shown if counts[0][word.text] == counts[1][word.text] == 1]
    if len(anchors) < 4:
        return None
    found = np.array([_middle(word.box) for word in anchors]) * size
    matrix = cv2.estimateAffine2D(found, np.array([places[word.text] for word in anchors]), ransacReprojThreshold=6)[0]
    if matrix is None or max(abs(matrix[0, 1]), abs(matrix[1, 0])) > 0.01 or min(matrix[0, 0], matrix[1, 1]) < 0.2:
        return None
    return np.asarray(matrix * (*size, 1))


def _paired(printed: list[RecognisedWord], placed: list[RecognisedWord]) -> dict[int, int]:
    """For each of the blank's words that the page has in its place, which of the page's it is."""
    by_text = defaultdict(list)
    for at, word in enumerate(placed):
        by_text[folded(word.text)].append(at)
    pairs = {}
    for at, word in enumerate(printed):
        around, others = grown(word.box, _NEAR, _NEAR / 4), by_text[folded(word.text)]
        if (other := next((each for each in others if holds_middle(around, placed[each].box)), None)) is not None:
            others.remove(other)
            pairs[at] = other
    return pairs


def _has_ink(shown: Grey, blank: Grey) -> bool:
    if min(blank.shape) < 8:
        return False
    fitted = cv2.resize(shown, blank.shape[::-1], interpolation=cv2.INTER_AREA)
    darker = cv2.subtract(cv2.erode(blank, block(7, 7)), fitted)[3:-3, 3:-3]
    strokes = cv2.morphologyEx(fitted, cv2.MORPH_BLACKHAT, block(15, 15))[3:-3, 3:-3]
    return bool(np.count_nonzero((darker > 50) & ((strokes > 50) | (darker > 150))) > 20)
