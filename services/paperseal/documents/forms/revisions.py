"""Tells another revision of a form, which must not be matched, from a copy on which someone altered a passage."""

import re
from collections.abc import Sequence
from itertools import groupby

from paperseal.documents.geometry import Box, union
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.spelling import is_plain

_EDITION = re.compile(r"\b(rev|revised|revision|version|ver|edition|expires|effective|omb|form|v\d)\b", re.IGNORECASE)
_MOST_ALTERED_WORDS = 9
# In the heights of its words: from the first line of a passage to the last.
_LONGEST_PASSAGE = 2.2
# Of the print's height: its head and its foot.
_END = 0.06


def is_another_revision(printed: Sequence[RecognisedWord], reprinted: Sequence[int], added: Sequence[Box]) -> bool:
    """It is if it names another edition, or has other print in more than one short passage.

    `reprinted` are the places of the blank's words that have given way to other print. `added` are new sentences.
    """
    words = [printed[at] for at in reprinted]
    if len(words) > _MOST_ALTERED_WORDS or any(_names_the_edition(word, printed) for word in words):
        return True
    boxes = sorted([*(word.box for word in words), *added], key=lambda box: box[1])
    return bool(words) and boxes[-1][1] - boxes[0][1] > _LONGEST_PASSAGE * max(box[3] - box[1] for box in boxes)


def sentences_among(added: Sequence[RecognisedWord]) -> list[Box]:
    """The lines of printed prose, such as a later revision adds and a stamp has not."""
    lines = (list(words) for _, words in groupby(added, lambda word: word.line))
    return [
        union(word.box for word in line)
        for line in lines
        if sum(is_plain(word.text) and not word.doubtful for word in line) >= 4
    ]


def _names_the_edition(word: RecognisedWord, printed: Sequence[RecognisedWord]) -> bool:
    """It is in a short line that heads or ends the page, or that speaks of an edition."""
    line = [other for other in printed if other.line == word.line]
    top, bottom = min(other.box[1] for other in printed), max(other.box[3] for other in printed)
    is_at_an_end = min(word.box[1] - top, bottom - word.box[3]) < _END * (bottom - top)
    return len(line) <= 14 and (is_at_an_end or (len(line) <= 6 and any(_EDITION.search(each.text) for each in line)))
