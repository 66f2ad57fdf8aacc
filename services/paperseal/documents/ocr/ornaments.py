"""Which ink is no reason for review, given where it stands and what was read in it: pictures, logos and signatures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from paperseal.documents.geometry import Box, holds_middle, overlap, union
from paperseal.documents.marks.leftovers import Leftover
from paperseal.documents.marks.pictures import find_artwork, find_pictures
from paperseal.documents.marks.signatures import Label, is_emblem, is_flourish, is_signature
from paperseal.documents.marks.surface import Mask, Surface, grown, pieces, within
from paperseal.documents.ocr.closer_look import WORTH_OFFERING
from paperseal.documents.ocr.doubt import is_sure
from paperseal.documents.ocr.engine import RecognisedWord, mean_confidence
from paperseal.documents.ocr.spelling import core, is_plain
from paperseal.documents.sheet import Grey

# A scrawl often reads as one weak word, so a note of one word has to read this well.
_CLEAR_ALONE = 95
_SOME_READING = 30
# In glyph heights.
_HIGHEST_STAMP = 9


@dataclass(frozen=True)
class Setting:
    """What is known of a page besides its ink."""

    # The page's digital words.
    typed: Sequence[RecognisedWord]
    # The ink is what a digital page shows besides its text, and not a scan.
    pasted: bool
    # A thumbnail from before the light was evened.
    tones: Grey
    # Where the sheet lies in a photograph that shows more than the sheet.
    sheet: Box | None


def pictures_in(surface: Surface, rest: Mask, setting: Setting) -> Mask:
    pictures = find_pictures(surface, rest, setting.tones)
    if setting.pasted:
        pictures |= find_artwork(surface, rest)
    if setting.sheet is not None:
        around = np.full_like(pictures, 255)
        left, top, right, bottom = setting.sheet
        inset = surface.glyph / 2
        around[within((left + inset, top + inset, right - inset, bottom - inset))] = 0
        pictures |= around
    return pictures


def _may_be_a_label(word: RecognisedWord) -> bool:
    """A large signature spoils the reading of the label on its line."""
    return is_sure(word) or (word.text.endswith(":") and len(word.text) > 5)


def labels_of(words: Sequence[RecognisedWord]) -> Iterator[Label]:
    for _, line in groupby(filter(_may_be_a_label, words), lambda word: word.line):
        runs: list[list[RecognisedWord]] = []
        for word in line:
            if not runs or word.box[0] - runs[-1][-1].box[2] > 1.5 * (word.box[3] - word.box[1]):
                runs.append([])
            runs[-1].append(word)
        yield from (Label(" ".join(word.text for word in run), union(word.box for word in run)) for run in runs)


def is_punctuation(ink: Leftover, sure: list[RecognisedWord]) -> bool:
    """A comma or a quotation mark: narrow, just beside a word, and lower than that word's letters."""
    if len(ink.marks) > 2 or ink.width > 0.8 * ink.height:
        return False
    beside = (word.box for word in sure if overlap(grown(ink.box, ink.height, 0), word.box))
    tallest = max(mark[3] - mark[1] for mark in ink.marks)
    return any(tallest < 0.5 * (box[3] - box[1]) < 1.6 * tallest for box in beside)


def is_ornament(
    ink: Leftover, read: list[RecognisedWord], labels: list[Label], surface: Surface, setting: Setting
) -> bool:
    if _says_something(read):
        return False
    if is_signature(ink, labels, surface.glyph) or (
        labels and is_emblem(ink, surface.glyph, len(surface.ink)) and mean_confidence(read) < 90
    ):
        return True
    return (
        setting.pasted
        and is_flourish(ink, labels, surface.glyph)
        and sum(len(set(word.text)) for word in read if word.confidence >= 60) < 4
    )


def is_logotype(word: RecognisedWord, pictures: Mask, glyph: float) -> bool:
    """A weak reading of a few very large, solid letters in a letter's head."""
    is_large = word.box[3] - word.box[1] > 3 * glyph and word.box[3] < 0.2 * len(pictures)
    return (
        word.doubtful
        and is_large
        and word.text.isalpha()
        and len(word.text) <= 5
        and bool(pictures[within(word.box)].all())
    )


def is_in_the_body(box: Box, page_height: int) -> bool:
    """A logo is in a letter's head or foot."""
    return box[3] > 0.2 * page_height and box[1] < 0.88 * page_height


def mistaken_for_logos(
    dropped: Iterable[RecognisedWord], kept: list[RecognisedWord], pictures: Mask, glyph: float
) -> list[Box]:
    """A stamp on a value is as dense as a logo, and so is a box that was scribbled over, just before its label."""
    dense = [box for box in pieces(pictures) if box[3] - box[1] < _HIGHEST_STAMP * glyph] if pictures.any() else []
    stamps = dense + [word.box for word in kept if word.box[3] - word.box[1] > 2.5 * glyph]
    readings = (word.box for word in dropped if word.confidence >= _SOME_READING and len(core(word.text)) >= 2)
    found: list[Box] = sorted(box for box in readings if any(holds_middle(stamp, box) for stamp in stamps))
    small = (box for box in dense if max(box[2] - box[0], box[3] - box[1]) < _HIGHEST_STAMP * glyph / 2)
    found += [box for box in small if any(overlap((box[2], box[1], box[2] + glyph, box[3]), w.box) for w in kept)]
    return [box for box in found if is_in_the_body(box, len(pictures))]


def continues_one_of(ornaments: list[Box], ink: Leftover, read: list[RecognisedWord], glyph: float) -> bool:
    is_beside = any(overlap(grown(ink.box, 2 * glyph, -ink.height / 4), box) for box in ornaments)
    return is_beside and len(ink.marks) <= 3 and not _says_something(read)


def _says_something(read: list[RecognisedWord]) -> bool:
    """A date, or a note such as "refused to sign", which no signature is, wherever it stands."""
    legible = [word.text for word in read if word.confidence >= WORTH_OFFERING]
    is_clear = len(legible) > 1 or mean_confidence(read) >= _CLEAR_ALONE
    is_note = is_clear and any((is_plain(text) and len(text) > 3) or text.endswith(":") for text in legible)
    digits = sum(character.isdigit() for word in read for character in word.text)
    return (is_note or digits >= 4) and mean_confidence(read) >= WORTH_OFFERING
