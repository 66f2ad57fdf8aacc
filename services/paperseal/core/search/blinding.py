"""The index holds no word, and is sent no query: only tokens, which a tenant's secret makes of terms.

A token begins with the token of its term's beginning, so the database can search for a beginning itself. A phrase is
found by a token for each pair of neighbours. Tokens can collide, so a page that they find is read before it is a hit.
"""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from paperseal.core.identity import Naming
from paperseal.core.search.query import SHORTEST_BEGINNING, Demands, Phrase
from paperseal.core.search.records import Entry
from paperseal.core.search.words import Words

PAIR = "p"
_LONGEST_BEGINNING = 24
_HASH_LENGTH = 8
# No term has a space.
NAMES, _FORM = " names", " form "


class Tokens(NamedTuple):
    """A page has them all."""

    whole: tuple[str, ...]
    beginning: str | None = None


# As with demands: a page must have, of each list, any one.
Wanted = list[list[Tokens]]


class Blinder:
    def __init__(self, naming: Naming, tenant: str, field: str | None = None) -> None:
        """Each field has tokens of its own, besides those of the whole page."""
        self._naming, self._tenant = naming, tenant
        self._key = bytes.fromhex(naming.keyed(f"search {tenant} {field or ''}"))

    def token(self, term: str) -> str:
        if len(term) > _LONGEST_BEGINNING:
            return _token(self._key, term[:_LONGEST_BEGINNING]) + _hash(self._key, term)
        return _token(self._key, term)

    def tokens_of(self, entry: Entry) -> set[str]:
        found = set(map(self.of_form, entry.forms)) | ({self.label(NAMES)} if entry.is_names else set())
        for passage in entry.passages:
            words = Words(passage.text)
            if passage.is_written:
                found.update(self._tokens_in(words))
            if passage.field:
                found.update(self.of_field(passage.field)._tokens_in(words))
        return found

    def of_field(self, field: str | None) -> "Blinder":
        return Blinder(self._naming, self._tenant, field)

    def label(self, name: str) -> str:
        return _hash(self._key, name)

    def of_form(self, form: str) -> str:
        return self.label(_FORM + form)

    def wanted(self, demands: Demands) -> Wanted:
        return [[self._phrase(phrase) for phrase in sorted(demand)] for demand in demands]

    def _phrase(self, phrase: Phrase) -> Tokens:
        whole = list(map(self.token, phrase.terms))
        pairs = [_pair(*pair) for pair in pairwise(whole)]
        # Two pairs seldom both collide, and they stand for every term but the last.
        leading = (*whole[:-1], *pairs) if len(pairs) < 2 else tuple(pairs)
        if phrase.is_open:
            return Tokens(leading, self.token(phrase.terms[-1][:_LONGEST_BEGINNING]))
        return Tokens((*leading, whole[-1]))

    def _tokens_in(self, words: Words) -> Iterable[str]:
        tokens = {term: self.token(term) for term in words.all_terms()}
        return *tokens.values(), *(_pair(tokens[first], tokens[second]) for first, second in words.pairs())


@lru_cache(30_000)
def _token(key: bytes, term: str) -> str:
    if len(term) <= SHORTEST_BEGINNING:
        return _hash(key, term)
    return _token(key, term[:-1]) + _hash(key, term)[:3]


def _hash(key: bytes, text: str) -> str:
    return blake2b(text.encode(), key=key, digest_size=_HASH_LENGTH // 2).hexdigest()


def _pair(first: str, second: str) -> str:
    """Of the second's shortest beginning only, and short: a query never asks for one pair alone."""
    return f"{PAIR}{crc32(f'{first} {second[:_HASH_LENGTH]}'.encode()) & 0xFFFFF:05x}"
