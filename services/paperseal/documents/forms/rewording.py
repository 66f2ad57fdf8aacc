"""Reads the print that differs from the blank's, and tells a copy that was altered from another revision."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from paperseal.documents.forms.comparison import Comparison, Mark
from paperseal.documents.forms.cuttings import Cutting, framed
from paperseal.documents.forms.features import folded
from paperseal.documents.forms.print_changes import Difference
from paperseal.documents.forms.writing import LineReader
from paperseal.documents.geometry import Box, area, holds_middle, overlap, union
from paperseal.documents.marks.surface import grown, within
from paperseal.documents.ocr.engine import RecognisedWord, mean_confidence
from paperseal.documents.ocr.spelling import has_letters

# Of a word's width. With so much more ink it is struck out or written over, whatever it still reads as.
_MARRED_FROM, _PENCILLED_FROM = 0.45, 0.2
# In pixels. A longer line is a fold or a streak.
_LONGEST_UNDERLINING = 500
_LEGIBLE_FROM = 90
# Grey levels below the paper.
_INK_FROM = 45
_SHIFTED_FROM = 3


@dataclass
class Rewording:
    # The blank's words that the copy does not show as they were, and what it shows there.
    gone: set[int] = field(default_factory=set)
    found: list[RecognisedWord] = field(default_factory=list)
    unread: list[Box] = field(default_factory=list)
    # Those of them in whose place there is other print.
    reprinted: list[int] = field(default_factory=list)


def reread(
    comparison: Comparison,
    printed: Sequence[RecognisedWord],
    differences: list[Difference],
    others: list[Mark],
    reader: LineReader,
) -> Rewording:
    """A word that differs a little, and still reads as it should, is only worn. Takes what it reads out of `others`."""
    result, marred = Rewording(), {each.word for each in differences if _is_marred(each, printed[each.word])}
    marred |= {each.word for each in differences if _has_new_point(printed[each.word], comparison.marks)}
    marred |= {each.word for each in differences if _is_pencilled_through(each, printed[each.word], comparison.marks)}
    marred |= _underlined(printed, others)
    suspects = marred | {each.word for each in differences} | {at for at, word in enumerate(printed) if word.doubtful}
    runs = _runs(sorted(at for at in suspects if has_letters(printed[at].text) or at in marred), printed)
    cases = [(run, _cutting(comparison, [printed[at] for at in run], others)) for run in runs]
    for read in (reader.glance, reader.study):
        # At full contrast, the grain of bare paper reads as something.
        inked = [at for at, (_, cutting) in enumerate(cases) if _has_ink(comparison, cutting.box)]
        read_at = dict(zip(inked, read([cases[at][1] for at in inked]), strict=True))
        readings = [read_at.get(at, []) for at in range(len(cases))]
        kept = [
            at
            for at, (run, _) in enumerate(cases)
            if marred & set(run) or not _agrees(printed, run, suspects, readings[at])
        ]
        cases, readings = [cases[at] for at in kept], [readings[at] for at in kept]
    lost = {each.word for each in differences if each.lost}
    for (run, cutting), words in zip(cases, readings, strict=True):
        others[:] = [mark for mark in others if not _lies_in(mark, cutting.box)]
        first, same = printed[run[0]], _same_words(printed, run, words)
        changed = [at for at in run if at in marred or at not in same]
        is_legible = mean_confidence(words) >= _LEGIBLE_FROM
        result.reprinted += [at for at in changed if is_legible and at in lost and at not in same]
        result.gone.update(run)
        was = " ".join(printed[at].text for at in run) if len(words) == 1 and not same else None
        confirmed = {place for at, place in same.items() if at not in marred} if changed else set()
        result.found += [
            replace(
                word,
                box=cutting.box if first.angle else cutting.on_page(word.box),
                line=first.line,
                angle=first.angle,
                doubt="marks" if place not in confirmed or len(confirmed) == len(words) else None,
                alternative=was,
            )
            for place, word in enumerate(words)
        ]
        if not words:
            result.unread.append(cutting.box)
    return result


def _has_ink(comparison: Comparison, box: Box) -> bool:
    return bool(np.count_nonzero(comparison.depth[within(box)] > _INK_FROM) > 0.01 * area(box))


def _is_marred(difference: Difference, word: RecognisedWord) -> bool:
    width, height = word.box[2] - word.box[0], word.box[3] - word.box[1]
    # Print that is only a little out of place loses ink on one side as it gains on the other.
    gained = difference.gained - 1.5 * difference.lost
    return gained > _MARRED_FROM and gained * width > 1.2 * height and not word.angle


def _is_pencilled_through(difference: Difference, word: RecognisedWord, marks: list[Mark]) -> bool:
    """A fine stroke shows only as specks between the letters."""
    if word.angle or difference.gained - difference.lost < _PENCILLED_FROM:
        return False
    height = word.box[3] - word.box[1]
    return sum(holds_middle(grown(word.box, 0.4 * height, -0.2 * height), mark.box) for mark in marks) > 1


def _underlined(printed: Sequence[RecognisedWord], marks: list[Mark]) -> set[int]:
    """People choose an answer so."""
    strokes = [mark for mark in marks if 4 * mark.height < mark.width and mark.depth > 2 * _INK_FROM]

    def is_under(stroke: Mark, word: RecognisedWord) -> bool:
        left, top, right, bottom = word.box
        shared = min(right, stroke.box[2]) - max(left, stroke.box[0])
        is_just_below = abs((stroke.box[1] + stroke.box[3]) / 2 - bottom) < 0.45 * (bottom - top)
        return (
            is_just_below
            and shared > 0.8 * (right - left)
            and stroke.width < _LONGEST_UNDERLINING
            and len(word.text) > 1
        )

    return {at for stroke in strokes for at, word in enumerate(printed) if is_under(stroke, word)}


def _has_new_point(word: RecognisedWord, marks: list[Mark]) -> bool:
    """A dot at the foot of a number changes it tenfold, and the engine reads past one that has no gap of its own."""
    if word.angle or not word.text.rstrip(".,;:)%").isdecimal():
        return False
    left, top, right, bottom = word.box
    height = bottom - top
    foot = left - 0.3 * height, bottom - 0.25 * height, right - 0.3 * height, bottom + 0.2 * height
    return any(
        holds_middle(foot, mark.box) and max(mark.width, mark.height) < height / 2 and mark.depth > 2 * _INK_FROM
        for mark in marks
    )


def _runs(suspects: list[int], printed: Sequence[RecognisedWord]) -> list[list[int]]:
    """Each with its neighbours, since a short word is known by the height of the letters around it."""

    def follows(at: int) -> bool:
        if not 0 < at < len(printed) or printed[at].angle or printed[at].line != printed[at - 1].line:
            return False
        before, word = printed[at - 1].box, printed[at].box
        return (
            word[0] - before[0] > 0
            and word[0] - before[2] < 16
            and has_letters(printed[at].text + printed[at - 1].text)
        )

    chosen = set(suspects)
    for at in (at for at in suspects if len(printed[at].text) < 4):
        chosen |= {at - 1 if follows(at) else at, at + 1 if follows(at + 1) else at}
    # A longer or shorter word shifts the rest of its line, whose words then lie across the blank's.
    for _, line in groupby(suspects, lambda at: printed[at].line):
        if len(shifted := list(line)) >= _SHIFTED_FROM:
            at = shifted[0]
            while follows(at := at + 1):
                chosen.add(at)
    runs: list[list[int]] = []
    for at in sorted(chosen):
        if runs and runs[-1][-1] == at - 1 and follows(at):
            runs[-1].append(at)
        else:
            runs.append([at])
    return runs


def _cutting(comparison: Comparison, words: list[RecognisedWord], others: list[Mark]) -> Cutting:
    """With the ink that carries on beside the words, as a longer phrase in their place would."""
    box = union(word.box for word in words)
    height = box[3] - box[1]
    level = [mark.box for mark in others if _lies_in(mark, (0, box[1], np.inf, box[3])) and not words[0].angle]
    while beside := [each for each in level if overlap(grown(box, 0.8 * height, 0), each)]:
        box, level = union([box, *beside]), [each for each in level if each not in beside]
    window = grown(box, 2, 2)
    depth = comparison.depth[within(window)]
    return framed(np.ascontiguousarray(np.rot90(depth, words[0].angle // 90)), window)


def _lies_in(mark: Mark, box: Box) -> bool:
    reach = 0.4 * (box[3] - box[1])
    return mark.box[1] > box[1] - reach and mark.box[3] < box[3] + reach and overlap(mark.box, box) > 0


def _agrees(printed: Sequence[RecognisedWord], run: list[int], suspects: set[int], read: list[RecognisedWord]) -> bool:
    """A neighbour that was only taken along may be misread: its ink is the blank's."""
    if len(read) == len(run) and all(
        _gist(printed[at].text) == _gist(word.text) for at, word in zip(run, read, strict=True) if at in suspects
    ):
        return True
    return _gist("".join(printed[at].text for at in run)) == _gist("".join(word.text for word in read))


def _gist(text: str) -> str:
    """Letters and digits, and the signs within numbers."""
    return "".join(folded(part) or "." for part in re.findall(r"[^\W_]+|(?<![^\W\d])[.,](?=\d)", text))


def _same_words(printed: Sequence[RecognisedWord], run: list[int], read: list[RecognisedWord]) -> dict[int, int]:
    """For each of the blank's words that was read again, its place in the reading."""
    matcher = SequenceMatcher(None, [_gist(printed[at].text) for at in run], [_gist(word.text) for word in read], False)
    return {run[a + step]: b + step for a, b, size in matcher.get_matching_blocks() for step in range(size)}
