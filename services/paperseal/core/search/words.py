"""Cuts a text into the terms by which it can be found. The index, a query and a snippet all see it in this one way."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from paperseal.core.accents import without_accents
from paperseal.core.dates import dates_in

# Thai, Lao, Burmese, Khmer, kana and Chinese characters are written without spaces, so each is a word of its own.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED += "\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
# Accents and vowel signs, and the unseen characters that do not end a word.
_MARKS = "\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0971-\u0dff\u200c\u200d\u2060"
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*|[{_UNSPACED}]")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PIECE = re.compile(r"\d+|\D+")
# Letters that Unicode does not take apart, and the apostrophes that it counts as letters.
_PLAINER = str.maketrans(
    dict(zip("øłđðħ\u0131", "olddhi", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th", "\u02bb": "", "\u02bc": ""}
)
MOST_JOINED = 4
_SHORTEST_PIECE, _SHORTEST_JOINED_NUMBER = 3, 6


@lru_cache(20_000)
def folded(word: str) -> str:
    """Without case, accents or the differences between a character's forms."""
    if word.isascii():
        return word.lower()
    plain = without_accents(unicodedata.normalize("NFKD", word)).casefold().translate(_PLAINER)
    kept = (each for each in plain if unicodedata.category(each)[0] in "LMN")
    return "".join(str(unicodedata.decimal(each, each)) for each in kept)


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def term_of(word: str) -> str:
    """Of a folded word. A day or a month is the same with or without its zero."""
    return word[1] if len(word) == 2 and word[0] == "0" and word.isdigit() else word


def joined(words: Sequence[str]) -> str | None:
    """Folded words as one, unless nobody would write them so: 12.34 is not 1234."""
    whole = "".join(words)
    is_short_number = whole.isdigit() and len(whole) < _SHORTEST_JOINED_NUMBER
    return None if is_short_number or any(map(is_unspaced, words)) else whole


def pieces(word: str) -> list[str]:
    """Its runs of digits and of letters."""
    return _PIECE.findall(word)


class Words:
    def __init__(self, text: str) -> None:
        self.text = text
        found = [(match.span(), word) for match in _WORD.finditer(text) if (word := folded(match[0]))]
        self.spans = [span for span, _ in found]
        self.folded = [word for _, word in found]
        # For each word: the terms that begin with it, each with the place of the word that follows that term.
        self.terms = [[(term_of(word), at)] for at, word in enumerate(self.folded, 1)]
        for first, after, term in (*self._compounds(), *self._parts(), *self._dates()):
            self.terms[first].append((term, after))

    def all_terms(self) -> set[str]:
        return {term for terms in self.terms for term, _ in terms}

    def pairs(self) -> set[tuple[str, str]]:
        """The terms that follow one another, from which phrases are found. A table of figures would give too many."""
        chained = [[each for each in terms if each is terms[0] or each[0][0] > "9"] for terms in self.terms] + [[]]
        return {(term, second) for terms in chained for term, after in terms for second, _ in chained[after]}

    def _compounds(self) -> Iterator[tuple[int, int, str]]:
        """O'Brien as obrien, (555) 123-4567 as 5551234567, and a word that a line's end has broken."""
        start = 0
        for at, ((_, end), (begin, _)) in enumerate(pairwise(self.spans), 1):
            gap = self.text[end:begin]
            if gap == " " or len(gap) > 2 or (gap != "-\n" and any(map(str.isspace, gap))):
                is_number = len(gap) <= 2 and self.folded[at].isdigit() and self.folded[at - 1].isdigit()
                if not is_number or "\n" in gap or "\t" in gap:
                    start = at
                    continue
            for first in range(max(start, at + 1 - MOST_JOINED), at):
                if term := joined(self.folded[first : at + 1]):
                    yield first, at + 1, term

    def _parts(self) -> Iterator[tuple[int, int, str]]:
        """MRN0044102 as mrn, 0044102 and 44102."""
        for at, word in enumerate(self.folded):
            if not word.isalpha():
                parts = {each for piece in pieces(word) for each in (piece, piece.lstrip("0"))} - {word}
                yield from ((at, at + 1, part) for part in parts if len(part) >= _SHORTEST_PIECE)

    def _dates(self) -> Iterator[tuple[int, int, str]]:
        for start, end, terms in dates_in(self.text):
            first, after = bisect_left(self.spans, (start, 0)), bisect_left(self.spans, (end, 0))
            yield from ((first, after, term) for term in terms if first < after)
