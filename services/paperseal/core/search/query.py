"""What a query asks for. It is text and never syntax, but for quotes round a phrase and a star after a beginning."""

import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from paperseal.core.dates import dates_in
from paperseal.core.search.words import MOST_JOINED, Words, folded, is_unspaced, joined, pieces, term_of

SHORTEST_BEGINNING = 3
_NEAR_LENGTHS = range(4, 25)
_MOST_NEAR_WORDS = 8
_QUOTED = re.compile('["“”„«»「」]')
# An engine can read two letters as one, or one as two.
_LOOKALIKES = (("rn", "m"), ("m", "rn"), ("cl", "d"), ("d", "cl"), ("vv", "w"), ("w", "vv"))


class Phrase(NamedTuple):
    """Terms that follow one another."""

    terms: tuple[str, ...]
    # Whether the last is only the beginning of a term.
    is_open: bool = False


# A page must meet every demand, and any one of a demand's phrases meets it.
Demands = list[set[Phrase]]


@dataclass(frozen=True)
class Query:
    exact: Demands
    # With the longer words that begin so, and the other ways to write a date.
    _wider: Demands

    def near(self, is_known: Callable[[str], bool]) -> Demands:
        """Also met by a phrase with one misread letter. `is_known` says which of the `misreadings` occur at all."""
        known = {word: list(filter(is_known, others)) for word, others in self.misreadings.items()}
        return [
            wider
            | {
                Phrase((*phrase.terms[:at], other, *phrase.terms[at + 1 :]))
                for phrase in exact
                for at, term in enumerate(phrase.terms)
                for other in known.get(term, ())
            }
            for exact, wider in zip(self.exact, self._wider, strict=True)
        ]

    @cached_property
    def misreadings(self) -> dict[str, set[str]]:
        """Of its names and other words. An id or a number is never taken for another."""
        words = {term for demand in self.exact for phrase in demand for term in phrase.terms if _is_name(term)}
        return {
            word: _misreadings(word) for word in sorted(words, key=lambda each: (len(each), each))[:_MOST_NEAR_WORDS]
        }


def parse(text: str) -> Query:
    typed = [(part, words) for part in _parts(text) if (words := Words(part).folded)]
    exact = [_spellings(part, words) for part, words in typed]
    wider = [demand | set(_widened(part, demand)) for (part, _), demand in zip(typed, exact, strict=True)]
    # "555 123 4567" may be written as one word, which then meets the demand of each of its parts.
    for first in range(len(typed)):
        for after in range(first + 2, min(first + MOST_JOINED, len(typed)) + 1):
            if whole := joined([word for _, words in typed[first:after] for word in words]):
                for demand in wider[first:after]:
                    demand.add(Phrase((whole,)))
    return Query(exact, wider)


def _parts(text: str) -> Iterator[str]:
    """Each phrase in quotes, each date, and each other stretch between spaces."""
    stretches = _QUOTED.split(text)
    for at, stretch in enumerate(stretches):
        if at % 2 and at + 1 < len(stretches):
            yield stretch + "*" * stretches[at + 1].startswith("*")
            continue
        position = 0
        for start, end, _ in dates_in(stretch):
            yield from (*stretch[position:start].split(), stretch[start:end])
            position = end
        yield from stretch[position:].split()


def _spellings(part: str, words: list[str]) -> set[Phrase]:
    """As typed; with O'Brien as OBrien; and with AB12345 as AB 12345."""
    closed = [each for chunk in part.split() if (own := Words(chunk).folded) for each in _as_one(own)]
    opened = [piece for word in words for piece in pieces(word)]
    is_open = part.rstrip().endswith("*")
    spellings = (tuple(map(term_of, each)) for each in (words, closed, opened))
    return {Phrase(terms, is_open and len(terms[-1]) >= SHORTEST_BEGINNING) for terms in spellings}


def _as_one(words: list[str]) -> list[str]:
    return [whole] if (whole := joined(words)) else words


def _widened(part: str, exact: set[Phrase]) -> Iterator[Phrase]:
    for terms, _ in exact:
        if terms[-1].isalpha() and len(terms[-1]) >= SHORTEST_BEGINNING and not any(map(str.isdigit, "".join(terms))):
            yield Phrase(terms, is_open=True)
    for start, end, days in dates_in(part):
        if not Words(part[:start] + " " + part[end:]).folded:
            yield from (Phrase((day,)) for day in days)


def _is_name(term: str) -> bool:
    """It may itself have been copied with a digit for a letter, though not at its end, as an id would have."""
    digits = sum(map(str.isdigit, term))
    return len(term) in _NEAR_LENGTHS and (not digits or (digits == 1 and len(term) > 5 and term[-1] not in "23456789"))


def _misreadings(word: str) -> set[str]:
    if not word.isalpha() and any(map(str.isdigit, word)):
        return {re.sub(r"\d", letter, word) for letter in string.ascii_lowercase}
    found = set()
    for at, letter in enumerate(word):
        before, after = word[:at], word[at + 1 :]
        found |= {before + other + after for other in _alphabet(ord(letter) // 128) + string.digits}
        found |= {before + letter + other + after for other in _alphabet(ord(letter) // 128)}
        found |= {before + new + word[at + len(old) :] for old, new in _LOOKALIKES if word.startswith(old, at)}
        if len(word) > _NEAR_LENGTHS[0]:
            found.add(before + after)
    return found | {other + word for other in _alphabet(ord(word[0]) // 128)}


@cache
def _alphabet(block: int) -> str:
    """The plain letters in one block of 128 characters. A script's letters lie together."""
    letters = (chr(code) for code in range(128 * block, 128 * (block + 1)))
    return "".join(each for each in letters if each.isalpha() and folded(each) == each and not is_unspaced(each))
