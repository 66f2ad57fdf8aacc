"""Where a text meets a query: the places to mark, and a snippet round them."""

import re
from dataclasses import dataclass
from itertools import accumulate, groupby

from paperseal.core.pages import Box, Page, Word
from paperseal.core.search.query import Demands, Phrase, Query
from paperseal.core.search.records import Passage
from paperseal.core.search.words import Words, is_unspaced

Span = tuple[int, int]
_SNIPPET_LENGTH, _LEAD = 160, 50
_MOST_WINDOWS = 20


@dataclass(frozen=True)
class Match:
    passage: Passage
    is_exact: bool
    snippet: str
    marks: list[Span]


def match(passages: list[Passage], query: Query, *, exact: bool) -> Match | None:
    """If the passages meet the query between them. Unless `exact` is set, they may meet it only nearly."""
    texts = [Words(passage.text) for passage in passages]
    for is_exact in (True,) if exact else (True, False):
        demands = query.exact if is_exact else _near(query, texts)
        found = [[_spans(words, demand) for demand in demands] for words in texts]
        if found and all(map(any, zip(*found, strict=True))):
            best = max(range(len(found)), key=lambda at: sum(map(bool, found[at])))
            return Match(passages[best], is_exact, *_snippet(passages[best].text, found[best]))
    return None


def _near(query: Query, texts: list[Words]) -> Demands:
    return query.near(set[str]().union(*(words.all_terms() for words in texts)).__contains__)


def marked_boxes(page: Page, query: Query, *, exact: bool) -> list[Box]:
    """Of every word on the page that meets any part of the query."""
    text, places = "", []
    for _, line in groupby(page.words, lambda word: word.line):
        for word in line:
            places.append((len(text), word))
            text += f"{word.text} "
        text = text[:-1] + "\n"
    words = Words(text)
    demands = query.exact if exact else _near(query, [words])
    spans = _merged([span for demand in demands for span in _spans(words, demand)])
    return [
        _part_of(word, start - at, end - at)
        for start, end in spans
        for at, word in places
        if start < at + len(word.text) and at < end
    ]


def _part_of(word: Word, start: int, end: int) -> Box:
    """In a script without spaces, one word of the engine's can be a whole line."""
    if word.angle or not any(map(is_unspaced, word.text)):
        return word.box
    left, top, right, bottom = word.box
    step = (right - left) / len(word.text)
    return left + step * max(start, 0), top, left + step * min(end, len(word.text)), bottom


def _spans(words: Words, demand: set[Phrase]) -> list[Span]:
    whole = {phrase.terms[0] for phrase in demand}
    beginnings = tuple(phrase.terms[0] for phrase in demand if phrase.is_open)
    spans = sorted(
        {
            (words.spans[first][0], words.spans[after - 1][1])
            for first, terms in enumerate(words.terms)
            for term, _ in terms
            if term in whole or term.startswith(beginnings)
            for phrase in demand
            for after in _ends(words, first, phrase.terms, phrase.is_open)
        },
        key=lambda span: (span[1], -span[0]),
    )
    # A word that is run together with a stray letter beside it can be a near hit too. The word alone is marked.
    starts = list(accumulate((start for start, _ in spans), max, initial=-1))
    return [span for span, latest in zip(spans, starts, strict=False) if span[0] > latest]


def _ends(words: Words, at: int, wanted: tuple[str, ...], is_open: bool) -> set[int]:
    """Where the phrase ends, if it begins with the word at this place."""
    places = {at}
    for count, each in enumerate(wanted, 1):
        fits = str.startswith if is_open and count == len(wanted) else str.__eq__
        terms = (term for place in places if place < len(words.terms) for term in words.terms[place])
        places = {after for term, after in terms if fits(term, each)}
    return places


def _snippet(text: str, by_demand: list[list[Span]]) -> tuple[str, list[Span]]:
    """The stretch that meets the most demands, on one line, with its marks counted from its own start."""
    spans = _merged([span for each in by_demand for span in each])

    def met(span: Span) -> int:
        return sum(any(0 <= start - span[0] < _SNIPPET_LENGTH - _LEAD for start, _ in each) for each in by_demand)

    first = max(spans[:_MOST_WINDOWS], key=met)
    start = max(0, first[0] - _LEAD)
    end = min(len(text), max(start + _SNIPPET_LENGTH, first[1]))
    line = re.sub(r"[\s\x00-\x1f]", " ", text)
    if start and (space := line.find(" ", start, first[0])) >= 0:
        start = space + 1
    if line[end:].strip() and (space := line.rfind(" ", first[1], end)) >= 0:
        end = space
    lead, trail = "…" if start else "", "…" if line[end:].strip() else ""
    shift = len(lead) - start
    marks = [(left + shift, right + shift) for left, right in spans if start <= left and right <= end]
    return lead + line[start:end].rstrip() + trail, marks


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
