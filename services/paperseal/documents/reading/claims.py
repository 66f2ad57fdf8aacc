"""Settles the words that a page's own text only claims, and joins its boxes with their ticks."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import compress

import numpy as np

from paperseal.core.pages import Box, Word
from paperseal.documents.geometry import area, holds_middle, overlap, union
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX
from paperseal.documents.pdf.glyphs import UNMAPPED
from paperseal.documents.sheet import is_claim

TICKS = set("✓✔✗✘✕✖×Xx•●")  # noqa: RUF001


@dataclass
class Settled:
    # In the author's order, with what was read in the place of each claim.
    words: list[Word]
    # The words that were read elsewhere.
    others: list[Word]
    unread_regions: list[Box]
    # Some claim did not hold.
    misleads: bool = False


def settled(text: list[Word], found: list[Word], regions: list[Box]) -> Settled:
    """`found` and `regions` are what reading the picture gave."""
    result = Settled([], [], list(regions))
    places, is_free = np.array([word.box for word in found]).reshape(-1, 4), np.ones(len(found), np.bool_)
    for word in text:
        if not is_claim(word):
            result.words.append(word)
            continue
        touching = np.flatnonzero((places[:, :2] < word.box[2:]).all(1) & (places[:, 2:] > word.box[:2]).all(1))
        taken = [at for at in touching if is_free[at] and _coincide(found[at].box, word.box)]
        is_free[taken] = False
        read = [found[at] for at in taken]
        seen = "".join(each.text for each in read)
        if UNMAPPED not in word.text and _bare(seen) == _bare(word.text):
            result.words.append(word.model_copy(update={"doubtful": False}))
        elif read:
            result.words += [_in_place_of(word, each, fits=_fits(word.text, seen)) for each in read]
            result.misleads = True
        elif word.text != UNMAPPED:  # One sign alone is a bullet or an icon.
            result.misleads = True
            if not any(overlap(word.box, box) > area(word.box) / 3 for box in [*places[touching].tolist(), *regions]):
                result.unread_regions.append(word.box)
    result.others = list(compress(found, is_free))
    return result


def unsettled(text: list[Word]) -> Settled:
    """For a page that is not read. A font that names no letters is then as wordless as a scan."""
    claims = [word for word in text if is_claim(word)]
    partly_named = [word for word in claims if UNMAPPED in word.text and word.text.strip(UNMAPPED)]
    words = [word.model_copy(update={"doubtful": False}) if word in partly_named else word for word in text]
    regions = [word.box for word in claims if UNMAPPED not in word.text]
    return Settled([word for word in words if not is_claim(word)], [], regions, misleads=bool(regions))


def with_ticks(known: list[Word], found: list[Word]) -> tuple[list[Word], list[Word]]:
    """One word for each box, however many ways it is drawn, and ☒ where a tick or a cross is typed into it."""
    boxes = [word for word in known + found if word.text in (EMPTY_BOX, TICKED_BOX)]
    marks = [word for word in known if word.text in TICKS]
    changed: dict[int, Word | None] = {}
    for box in boxes:
        if id(box) in changed:
            continue
        same = [word for word in boxes + marks if word is not box and _coincide(word.box, box.box)]
        changed |= {id(word): None for word in same}
        if box.text == EMPTY_BOX and (tick := next((word for word in same if word.text != EMPTY_BOX), None)):
            update = {"text": TICKED_BOX, "box": union([box.box, tick.box]), "line": box.line}
            changed[id(box)] = (tick if tick.source == "ocr" else box).model_copy(update=update)

    def rewritten(words: list[Word]) -> list[Word]:
        return [new for word in words if (new := changed.get(id(word), word))]

    return rewritten(known), rewritten(found)


def _coincide(one: Box, other: Box) -> bool:
    return holds_middle(one, other) or holds_middle(other, one)


def _bare(text: str) -> str:
    """Without the signs around it, unless it is nothing else."""
    return unicodedata.normalize("NFKC", text).strip(".,;:!?\"'()“”‘’") or text  # noqa: RUF001


def _fits(claimed: str, seen: str) -> bool:
    """Whether a reading keeps every character that is claimed. A glyph with no name may be a ligature of three."""
    named = _bare(claimed).split(UNMAPPED)
    if len(named) > 4 or not any(named):
        return all(part in seen for part in named)
    return re.fullmatch(".{0,3}".join(map(re.escape, named)), _bare(seen)) is not None


def _in_place_of(claim: Word, read: Word, *, fits: bool) -> Word:
    word = read.model_copy(update={"line": claim.line})
    return word if fits else word.doubted("file_text", alternative=claim.text.replace(UNMAPPED, ""))
