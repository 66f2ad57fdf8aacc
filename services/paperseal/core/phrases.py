"""Finds a phrase among a page's words, whatever its case, accents, spacing and punctuation, and its near misses."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from paperseal.core.accents import without_accents
from paperseal.core.dates import dates_in
from paperseal.core.pages import Word

MAX_PHRASE_LENGTH = 200
# Scripts that put no space between words.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
_BEFORE_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Unicode takes no accent off these.
_PLAIN_LETTERS = str.maketrans("øłđı", "oldi")
_LOOKALIKES = str.maketrans("01i58", "ollsb")
# Shorter phrases are a letter away from too many common words.
_SHORT = 5
# From each of these lengths on, a phrase may differ in one more letter.
_LENGTHS_FOR_EDITS = (_SHORT, 10, 20)
_TOO_FAR = 99


@dataclass(frozen=True)
class Match:
    # The places of its words on the page.
    words: range
    exact: bool


def is_phrase(text: str) -> bool:
    return len(text) <= MAX_PHRASE_LENGTH and bool(_tokens(text))


class Text:
    """A page's words, run together. So a phrase is found however the engine broke it into words and lines."""

    def __init__(self, words: Sequence[Word]) -> None:
        self._words = words
        found = [(token, place) for place, word in enumerate(words) for token in _tokens(word.text)]
        self._tokens, self._places = [token for token, _ in found], [place for _, place in found]
        shapes = list(map(_shape, self._tokens))
        self._shape, self._starts = "".join(shapes), list(accumulate(map(len, shapes), initial=0))

    def find(self, phrase: str, *, with_variants: bool = False) -> list[Match]:
        """In reading order. A near miss is the phrase as OCR could have misread it.

        `with_variants` adds what an author could have written: a misspelling, a name with its last part first or
        a middle name in it; the phrase inside a longer word, as in an e-mail address; and a date in another form.
        """
        wanted = _tokens(phrase)
        found = list(self._near(wanted, is_capitalised=phrase != phrase.lower(), in_any_text=with_variants))
        if with_variants:
            found += self._inside_words(wanted)
            if len(wanted) > 1 and all(token.isalpha() for token in wanted):
                # Last, or it would take the end of one name and the start of the next.
                turned = self._near((wanted[-1], *wanted[:-1]), is_capitalised=True, in_any_text=True)
                found += ((_TOO_FAR + off, start, end) for off, start, end in turned)
                found += self._with_middle_names(wanted)
            found += self._same_dates(phrase)
        matches, taken = [], set[int]()
        for off, start, end in sorted(found):
            # In a list of names, one can begin where another seems to end.
            is_spelt_out = off in (_TOO_FAR - 1, _TOO_FAR) and not taken.issuperset(range(start, end))
            if is_spelt_out or taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                words = range(self._places[start], self._places[end - 1] + 1)
                matches.append(Match(words, exact="".join(self._tokens[start:end]) == "".join(wanted)))
        return sorted(dict.fromkeys(matches), key=lambda match: match.words.start)

    def _near(
        self, wanted: Sequence[str], *, is_capitalised: bool, in_any_text: bool
    ) -> Iterator[tuple[int, int, int]]:
        """Each run of tokens that is the phrase or near it, after how far off it is."""
        plain, shape = "".join(wanted), "".join(map(_shape, wanted))
        # "Form A" is not "Form B", nor "Page 1" "Page 10".
        firm = [len(token) <= (4 if token.isdigit() else 2) for token in wanted for _ in _shape(token)]
        allowed = bisect_right(_LENGTHS_FOR_EDITS, len(plain))
        allowed_in_doubt = max(allowed, int(len(plain) == _SHORT - 1))
        for start, end in self._candidates(shape, allowed_in_doubt):
            if (found := "".join(self._tokens[start:end])) == plain:
                yield 0, start, end
                continue
            words = self._words[self._places[start] : self._places[end - 1] + 1]
            if not (in_any_text or any(word.source == "ocr" for word in words)):
                continue
            if any(word.doubtful for word in words):
                most = allowed_in_doubt
            elif len(plain) < _SHORT and found.isalpha():
                continue
            else:
                # "names" is no misreading of "James".
                most = 0 if is_capitalised and all(word.text.islower() for word in words) else allowed
            if (edits := _edits(shape, firm, self._shape[self._starts[start] : self._starts[end]])) <= most:
                yield 1 + edits, start, end

    def _candidates(self, shape: str, edits: int) -> set[tuple[int, int]]:
        """Cut into one more piece than there are edits, the phrase has a piece that none of them touched."""
        cuts = [len(shape) * each // (edits + 1) for each in range(edits + 2)]
        found: set[tuple[int, int]] = set()
        for cut, following in pairwise(cuts):
            # Two letters that changed places must not spoil two pieces.
            first = cut + (cut > 0)
            for at in self._occurrences(shape[first:following]):
                for start in self._boundaries_near(at - first, edits):
                    ends = self._boundaries_near(self._starts[start] + len(shape), edits)
                    found.update((start, end) for end in ends if end > start)
        return found

    def _inside_words(self, wanted: Sequence[str]) -> Iterator[tuple[int, int, int]]:
        shape = "".join(map(_shape, wanted))
        for at in self._occurrences(shape) if len("".join(wanted)) >= _SHORT else ():
            start, end = bisect_right(self._starts, at) - 1, bisect_left(self._starts, at + len(shape))
            # Not by chance across the ends of several words, nor "Page 1" in "Page 10".
            cuts_a_number = self._starts[end] > at + len(shape) and len(wanted[-1]) < _SHORT and wanted[-1].isdigit()
            if end - start <= len(wanted) and not cuts_a_number:
                yield _TOO_FAR, start, end

    def _with_middle_names(self, wanted: Sequence[str]) -> Iterator[tuple[int, int, int]]:
        """Up to two capitalised words or initials between its first word and its last, or none."""
        for start in (at for at, token in enumerate(self._tokens) if token == wanted[0]):
            for end in range(start + 1, min(start + 4, len(self._tokens))):
                if not self._words[self._places[end]].text[:1].isupper():
                    break
                if self._tokens[end] == wanted[-1]:
                    yield _TOO_FAR - 1, start, end + 1

    def _same_dates(self, phrase: str) -> Iterator[tuple[int, int, int]]:
        days = {day for start, end, terms in dates_in(phrase) if end - start == len(phrase.strip()) for day in terms}
        starts = list(accumulate((len(word.text) + 1 for word in self._words), initial=0)) if days else []
        for start, end, terms in dates_in(" ".join(word.text for word in self._words) if days else ""):
            if days.intersection(terms):
                first, after = bisect_right(starts, start) - 1, bisect_left(starts, end)
                yield _TOO_FAR, bisect_left(self._places, first), bisect_left(self._places, after)

    def _occurrences(self, piece: str) -> Iterator[int]:
        at = self._shape.find(piece)
        while at >= 0:
            yield at
            at = self._shape.find(piece, at + 1)

    def _boundaries_near(self, at: int, within: int) -> range:
        return range(bisect_left(self._starts, at - within), bisect_right(self._starts, at + within))


@lru_cache(1 << 14)
def _tokens(text: str) -> tuple[str, ...]:
    plain = _BEFORE_CAPITAL.sub(" ", without_accents(unicodedata.normalize("NFKC", text)))
    return tuple(_TOKEN.findall(plain.casefold().translate(_PLAIN_LETTERS)))


def _shape(token: str) -> str:
    """The same for letters and digits that look alike."""
    return token.translate(_LOOKALIKES).replace("rn", "m")


def _edits(wanted: str, firm: Sequence[bool], found: str) -> int:
    """Letters changed, lost, added or swapped. No edit may touch a `firm` one, or add a letter beside it."""
    costs = [_TOO_FAR if each else 1 for each in firm]
    before: list[int] = []
    row = [length * costs[0] for length in range(len(found) + 1)]
    for at, letter in enumerate(wanted):
        cost, cost_of_adding = costs[at], max(costs[at : at + 2])
        following = [row[0] + cost]
        for place, other in enumerate(found):
            ways = [row[place] + cost * (letter != other), row[place + 1] + cost, following[place] + cost_of_adding]
            if at and place and (letter, wanted[at - 1]) == (found[place - 1], other):
                ways.append(before[place - 1] + max(cost, costs[at - 1]))
            following.append(min(ways))
        before, row = row, following
    return row[-1]
