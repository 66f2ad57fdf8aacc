"""The words of a phrase that stand apart from the rest: because a column or a page ends there, or by themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paperseal.core.pages import Page, Word
from paperseal.core.phrases import Text, is_phrase
from paperseal.core.redaction.areas import around, is_covered
from paperseal.core.redaction.marks import Found, Marks

# In heights of a line: a wider gap is between two columns.
_GUTTER = 1.5
_MOST_WORDS, _SHORTEST_PART = 8, 3


@dataclass(frozen=True)
class Half:
    """The start of a phrase that ends a line, or the rest of one that begins a line."""

    phrase: str
    # How many of the phrase's words come before the break.
    cut: int
    is_start: bool
    found: Found


def halves_on(page: Page, at: tuple[int, int], marks: Marks, found: Sequence[Found]) -> Iterator[Half]:
    """Those that nothing which is `found` covers."""
    spared = {each.word for each in marks.spared}
    for phrase, text in _phrases(page, marks):
        words = phrase.split()
        for cut in range(1, len(words)):
            for is_start, part in ((True, words[:cut]), (False, words[cut:])):
                for places in _free(text, " ".join(part), page, found, with_variants=False):
                    if _is_a_break(page, places.stop if is_start else places.start):
                        half = _found(page, at, phrase, places).model_copy(update={"spared": places.start in spared})
                        yield Half(phrase, cut, is_start, half)


def joined(halves: Sequence[Half]) -> list[Found]:
    """Each start that has its rest on the same page or the next, and that rest. Heads and feet may lie between."""
    pages = {(each.phrase, each.cut, each.is_start, each.found.output, each.found.page) for each in halves}

    def has_its_other(half: Half) -> bool:
        near = (half.found.page, half.found.page + (1 if half.is_start else -1))
        return any((half.phrase, half.cut, not half.is_start, half.found.output, page) in pages for page in near)

    return list(
        {(f.output, f.page, f.word): f for f in (each.found for each in halves if has_its_other(each))}.values()
    )


def parts_on(page: Page, at: tuple[int, int], marks: Marks, found: Sequence[Found]) -> Iterator[Found]:
    """Single words of a phrase that would stay, such as a first name."""
    for phrase, text in _phrases(page, marks):
        for part in (each for each in phrase.split() if sum(map(str.isalpha, each)) >= _SHORTEST_PART):
            yield from (_found(page, at, phrase, each) for each in _free(text, part, page, found, with_variants=True))


def _phrases(page: Page, marks: Marks) -> Iterator[tuple[str, Text]]:
    phrases = [each for each in marks.phrases if 1 < len(each.split()) <= _MOST_WORDS]
    text = Text(page.words if phrases else ())
    return ((phrase, text) for phrase in phrases)


def _free(text: Text, part: str, page: Page, found: Sequence[Found], *, with_variants: bool) -> Iterator[range]:
    boxes = [box for each in found for box in each.boxes]
    for match in text.find(part, with_variants=with_variants) if is_phrase(part) else ():
        if not all(is_covered(page.words[place], boxes, page) for place in match.words):
            yield match.words


def _is_a_break(page: Page, before: int) -> bool:
    if not 0 < before < len(page.words):
        return True
    one, other = page.words[before - 1 : before + 1]
    return one.line != other.line or _gap(one, other, page) > _GUTTER


def _gap(one: Word, other: Word, page: Page) -> float:
    return (other.box[0] - one.box[2]) * page.width / max((one.box[3] - one.box[1]) * page.height, 1)


def _found(page: Page, at: tuple[int, int], phrase: str, places: range) -> Found:
    words = page.words[places.start : places.stop]
    text, boxes = " ".join(word.text for word in words), around(words, page)
    return Found(output=at[0], page=at[1], phrase=phrase, word=places.start, near_miss=True, text=text, boxes=boxes)
