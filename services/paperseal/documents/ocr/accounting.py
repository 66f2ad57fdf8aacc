"""Accounts for every mark on a page: as a word, as something that is not writing, or as ink that a person must read."""

from collections import Counter
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from paperseal.core.pages import WHOLE_PAGE
from paperseal.documents.geometry import Box, area, holds_middle, overlap
from paperseal.documents.marks.holes import holes_in_writing
from paperseal.documents.marks.leftovers import Leftover, gathered, is_dash, kind_of, uncovered
from paperseal.documents.marks.pictures import lettering_in
from paperseal.documents.marks.rings import find_rings
from paperseal.documents.marks.surface import Area, Mask, Surface, grown, within
from paperseal.documents.ocr.closer_look import WORTH_OFFERING, CloserLook, lying_on
from paperseal.documents.ocr.doubt import SIGN_FROM, is_sure
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.ornaments import (
    Setting,
    continues_one_of,
    is_in_the_body,
    is_logotype,
    is_ornament,
    is_punctuation,
    labels_of,
    mistaken_for_logos,
    pictures_in,
)
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX, core, has_letters

_GIBBERISH_BELOW = 20
_SIGNS = {
    "tick": RecognisedWord(TICKED_BOX, WHOLE_PAGE, 100, 0),
    "full circle": RecognisedWord("●", WHOLE_PAGE, 100, 0),
    # It may be a tick that was taken back.
    "full box": RecognisedWord(TICKED_BOX, WHOLE_PAGE, 50, 0, alternative=EMPTY_BOX, doubt="box"),
}


def accounted(
    words: list[RecognisedWord], look: CloserLook, setting: Setting, marks: list[Area]
) -> tuple[list[RecognisedWord], list[Box]]:
    """The words without junk and with those that the engine passed over, and the places that are still unread."""
    surface = look.surface
    sure = [word for word in words if is_sure(word)]
    rest = uncovered(surface, [word.box for word in sure])
    pictures = pictures_in(surface, rest, setting)
    labels = list(labels_of([*words, *setting.typed]))
    weak = [word for word in words if word.doubtful]
    writing: list[Leftover] = []
    ticks: list[RecognisedWord] = []
    ornaments: list[Box] = []
    dashes: list[Box] = []
    for ink in gathered(cast(Mask, cv2.subtract(rest, pictures)), surface.glyph):
        kind, read = kind_of(ink, surface), lying_on(weak, ink.box)
        if kind != "nothing" and is_punctuation(ink, sure):
            continue
        if kind in _SIGNS and not any(len(core(word.text)) > 1 for word in read):
            # On a digital page a blot is part of the design.
            ticks += [replace(_SIGNS[kind], box=ink.box)] if kind == "tick" or not setting.pasted else []
        elif kind != "nothing" and is_ornament(ink, read, labels, surface, setting):
            ornaments.append(ink.box)
        elif kind != "nothing":
            writing.append(ink)
        elif not setting.pasted and is_dash(ink, surface):
            if _stands_alone_in_a_line(ink.box, words):
                ticks.append(RecognisedWord("-" * len(ink.marks), grown(ink.box, 0, 0.4 * surface.glyph), 100, 0))
            else:
                dashes.append(ink.box)
    # A pen is lifted within a signature too.
    rest_of = [ink for ink in writing if continues_one_of(ornaments, ink, lying_on(weak, ink.box), surface.glyph)]
    ornaments += [ink.box for ink in rest_of]
    writing = [ink for ink in writing if ink.box not in ornaments]
    if through := look.show_through(writing):
        writing = [ink for ink in writing if look.depth(ink.box) > through]
        words = [word for word in words if look.depth(word.box) > through or (is_sure(word) and len(word.text) > 3)]
    words = [word for word in words if not is_logotype(word, pictures, surface.glyph)]
    text_lines = Counter(word.line for word in sure if len(word.text) >= 3)
    kept = [
        word
        for word in words
        if _is_kept(
            word, writing, ornaments + [tick.box for tick in ticks], pictures, in_text=text_lines[word.line] >= 2
        )
    ]
    dense = [] if setting.pasted else mistaken_for_logos(set(words).difference(kept), kept, pictures, surface.glyph)
    first_line = max((word.line for word in words), default=0) + 1
    kept += [replace(tick, line=first_line + line) for line, tick in enumerate(ticks)]

    kept = _with_lost_minuses(look.reconsidered(kept, writing), dashes)
    found, regions = look.read(_still_unread(writing, kept, surface), first_line + len(ticks))
    in_pictures = lettering_in(pictures, surface, rest)
    regions += [box for box in in_pictures if sum(overlap(box, word.box) for word in kept) < 0.5 * area(box)]
    if not setting.pasted:
        blots = (box for box in holes_in_writing(surface) if not any(holds_middle(box, each.box) for each in ticks))
        rings = (box for box in find_rings(surface, marks) if is_in_the_body(box, len(pictures)))
        regions += [*dense, *blots, *(box for box in rings if any(holds_middle(box, word.box) for word in sure))]
    return kept + [_doubted_if_attached(word, kept) for word in found], regions


def _stands_alone_in_a_line(box: Box, words: list[RecognisedWord]) -> bool:
    """As the dash of an empty answer does, which the engines pass over. One beside a word is theirs to read."""
    middle = (box[1] + box[3]) / 2
    level = [w for w in words if not w.angle and abs(middle - (w.box[1] + w.box[3]) / 2) < 0.25 * (w.box[3] - w.box[1])]
    is_near = any(overlap(grown(word.box, word.box[3] - word.box[1], 0), box) for word in level)
    return not is_near and any(is_sure(word) and word.box[2] < box[0] for word in level)


def _with_lost_minuses(words: list[RecognisedWord], dashes: list[Box]) -> list[RecognisedWord]:
    """A dash that stands a space before a number is often left out of its line."""
    unread = [box for box in dashes if not any(overlap(box, word.box) for word in words)]

    def lacks_one(word: RecognisedWord) -> bool:
        left, top, _, bottom = word.box
        before = left - 1.2 * (bottom - top), top + 0.25 * (bottom - top), left, bottom - 0.25 * (bottom - top)
        return word.text[0].isdigit() and not word.angle and any(holds_middle(before, box) for box in unread)

    return [
        replace(word, doubt="marks", alternative=f"-{word.text}") if unread and lacks_one(word) else word
        for word in words
    ]


def _doubted_if_attached(word: RecognisedWord, others: list[RecognisedWord]) -> RecognisedWord:
    """What was found hard against another word is a character that was missed out of it."""
    left, top, right, bottom = word.box
    reach = 0.15 * (bottom - top)
    beside = (other for other in others if has_letters(other.text) and not other.angle)
    is_attached = any(
        overlap((left - reach, top + 2 * reach, right + reach, bottom - 2 * reach), other.box) for other in beside
    )
    return replace(word, doubt="marks") if is_attached and has_letters(word.text) and word.text != "I" else word


def _is_kept(
    word: RecognisedWord, writing: list[Leftover], ornaments: list[Box], pictures: Mask, *, in_text: bool
) -> bool:
    letters = sum(map(str.isalnum, word.text))
    region = pictures[within(word.box)]
    if region.size and region.mean() > 127:
        if in_text:
            return True
        is_number = word.confidence >= 90 and any(map(str.isdigit, word.text))
        return letters >= (2 if is_number or not word.doubtful else 4) and word.confidence >= WORTH_OFFERING
    if not letters:
        return word.confidence >= SIGN_FROM and not any(
            lying_on([word], box) for box in [*ornaments, *(ink.box for ink in writing)]
        )
    if word.confidence < _GIBBERISH_BELOW:  # Its ink is looked at again, and else shown as unread.
        return False
    if not word.doubtful or any(lying_on([word], ink.box) for ink in writing):
        return True
    # On nothing that looks like writing, but shapes can mislead too.
    return word.confidence >= (70 if letters >= 3 else 90) and not any(lying_on([word], box) for box in ornaments)


def _still_unread(writing: list[Leftover], words: list[RecognisedWord], surface: Surface) -> list[Leftover]:
    """What is left of the writing once the doubtful words, which a person will see anyway, are taken out."""
    if not writing:
        return []
    rest = uncovered(surface, [word.box for word in words if word.doubtful or is_sure(word)])
    only = np.zeros_like(rest)
    for ink in writing:
        only[within(ink.box)] |= ink.mask & rest[within(ink.box)]
    return [ink for ink in gathered(only, surface.glyph) if kind_of(ink, surface) != "nothing"]
