"""Says which of a page's words fill in which area of its form."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paperseal.core.forms.definition import FormField
from paperseal.core.pages import Page, Word
from paperseal.documents.geometry import Box, area, holds_middle, overlap
from paperseal.documents.marks.surface import grown
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX
from paperseal.documents.pdf.annotations import NOTE_POINTS

# In the blank's pixels, across and down: what is added this near a field, and is not in it, may be meant for it.
_BESIDE = 50, 24
# And so may what is on the line of an empty one, as when a value was put straight after its label.
_IN_LINE = 400, 0


@dataclass(frozen=True)
class Finding:
    """What the picture shows of one area of a field. Boxes are fractions of the output page."""

    field: FormField
    option: str | None
    box: Box
    # With the writing that strays from it.
    span: Box
    has_ink: bool
    doubtful: bool = False


def words_in(page: Page, findings: Sequence[Finding], is_added: Callable[[Word], bool]) -> list[list[Word]]:
    """For each area. A line of digital text that starts in an area may run out of it."""
    owned: list[list[Word]] = [[] for _ in findings]
    last: int | None = None
    for word in page.words:
        if word.field:
            claims = [at for at, each in enumerate(findings) if each.field.name == word.field]
        elif word.text.strip("_") and is_added(word):
            claims = [at for at, each in enumerate(findings) if _holds(each, word, page)]
            if not claims and last is not None and findings[last].field.kind == "text":
                claims = [last] if _runs_on(owned[last][-1], word, page) else []
        else:
            continue
        if claims:
            last = max(
                claims, key=lambda at: (overlap(word.box, findings[at].box), overlap(word.box, findings[at].span))
            )
            owned[last].append(word)
    return owned


def may_be_meant_for(field: Box, note: Box, *, is_empty: bool) -> bool:
    """Both are in the blank's pixels."""
    is_in_line = is_empty and holds_middle(grown(field, *_IN_LINE), note)
    return is_in_line or bool(overlap(grown(field, *_BESIDE), note)) or holds_middle(note, field)


def is_unseen(word: Word, page: Page) -> bool:
    """Whether it is of a comment, or of the whole of a value that is too long to show in its field."""
    return word.source == "field" and (word.box[3] - word.box[1]) * page.height < NOTE_POINTS + 0.1


def _holds(finding: Finding, word: Word, page: Page) -> bool:
    if finding.field.kind in ("box", "choice"):
        return holds_middle(finding.box, word.box) and not is_unseen(word, page)
    if word.text in (EMPTY_BOX, TICKED_BOX):
        return False
    if is_unseen(word, page):  # Such a value starts in its field's corner.
        return abs(word.box[0] - finding.box[0]) + abs(word.box[1] - finding.box[1]) < 0.002
    starts_in = finding.box[0] <= word.box[0] and overlap(finding.box, word.box) > area(word.box) / 4
    return starts_in or holds_middle(finding.box, word.box)


def _runs_on(before: Word, word: Word, page: Page) -> bool:
    if is_unseen(before, page) or is_unseen(word, page):
        is_next = -0.1 < (word.box[1] - before.box[1]) * page.height < 2 * NOTE_POINTS
        return is_unseen(before, page) and is_unseen(word, page) and is_next
    gap, height = (word.box[0] - before.box[2]) * page.width, (word.box[3] - word.box[1]) * page.height
    return word.line == before.line and word.source == before.source and -1 < gap < height


def is_legible(text: str, confidence: float) -> bool:
    """Whether a word on a signature's line says something. A scrawl reads as a weak word, or as a row of rings."""
    is_date = re.fullmatch(r"\d+([-/.])\d+\1\d+", text) is not None
    return (
        confidence >= 50
        if is_date
        else confidence >= 85 and len(set(filter(str.isalpha, text.lower())) - set("oelm")) > 1
    )
