"""Finds the registered pages that a page may be a copy of, by look-ups whose time hardly grows with their number."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paperseal.core.forms.definition import FormDefinition
from paperseal.documents.form_shelf import Shelf
from paperseal.documents.forms.features import Features
from paperseal.documents.forms.template import PageTemplate

Indices = NDArray[np.intp]

# A descriptor is filed under ten runs of three of its bytes. Two of one corner are likely to share a run.
_RUNS = 10
_MOST_BITS_APART = 56
# What is filed under one key for more pages than this tells them apart too little to be worth its time.
_FULLEST_KEY = 40
_FEWEST_VOTES = 7
# Of the best page's votes: a page with fewer is no rival to it.
_RIVAL_FROM = 0.3
_FEWEST_PAIRS = 0.5


@dataclass(frozen=True)
class Registered:
    """One page of one form."""

    version: str
    form: FormDefinition
    page: int


class Catalogue:
    def __init__(self, shelf: Shelf) -> None:
        self.pages: list[Registered] = []
        self._features: list[Features] = []
        self._pairs: list[NDArray[np.uint32]] = []
        for version, form in shelf.definitions().items():
            template = shelf.template(form)
            for number in range(len(form.pages)):
                page = PageTemplate(template, number)
                self.pages.append(Registered(version, form, number))
                self._features.append(page.features())
                self._pairs.append(page.pairs())

    def by_text(self, pairs: NDArray[np.uint32]) -> list[int]:
        """The pages most of whose pairs of words are among these, the likeliest first."""
        table, owners, sizes = self._by_pair
        shared = np.bincount(owners[table.look_up(pairs, len(self.pages))[1]], minlength=len(self.pages))
        likely = np.flatnonzero(shared >= np.maximum(3, _FEWEST_PAIRS * sizes))
        return sorted(likely.tolist(), key=lambda page: sizes[page] - 2 * shared[page])

    def siblings(self, page: int) -> list[int]:
        """The other pages with much the same text, as revisions have."""
        return [other for other in self.by_text(self._pairs[page]) if other != page]

    def by_picture(self, seen: Features) -> list[int]:
        """The pages with many corners that agree on how the page lies in the picture, the likeliest first."""
        table, owners, known = self._by_corner
        asked, found = table.look_up(_keys(seen.descriptors), _FULLEST_KEY)
        asked, found = asked // _RUNS, found // _RUNS
        apart = np.bitwise_count(seen.descriptors.view(np.uint64)[asked] ^ known.descriptors.view(np.uint64)[found])
        close = np.unique((asked * len(owners) + found)[apart.sum(axis=1) <= _MOST_BITS_APART])
        asked, found = np.divmod(close, max(1, len(owners)))
        once = np.unique(asked * len(self.pages) + owners[found], return_index=True)[1]
        asked, found = asked[once], found[once]
        votes = _votes(seen.places[asked], known.places[found], owners[found], len(self.pages))
        likely = np.flatnonzero(votes >= max(_FEWEST_VOTES, _RIVAL_FROM * votes.max(initial=0)))
        return sorted(likely.tolist(), key=lambda page: -votes[page])

    @cached_property
    def _by_pair(self) -> tuple["_Table", Indices, Indices]:
        sizes = np.array([len(pairs) for pairs in self._pairs])
        return _Table(np.concatenate(self._pairs)), _owners(self._pairs), sizes

    @cached_property
    def _by_corner(self) -> tuple["_Table", Indices, Features]:
        places = [each.places for each in self._features]
        known = Features(np.concatenate(places), np.concatenate([each.descriptors for each in self._features]))
        return _Table(_keys(known.descriptors)), _owners(places), known


class _Table:
    """Keys in sorted order, each with the place that it came from."""

    def __init__(self, keys: NDArray[np.uint32]) -> None:
        both = np.sort(keys.astype(np.uint64) << 32 | np.arange(len(keys), dtype=np.uint64))
        self._keys, self._places = (both >> 32).astype(np.uint32), both.astype(np.uint32)

    def look_up(self, keys: NDArray[np.uint32], most: int) -> tuple[Indices, Indices]:
        """For each hit, the place of the key that was asked and of the one found. A key gives at most `most`."""
        first = np.searchsorted(self._keys, keys)
        counts = np.minimum(np.searchsorted(self._keys, keys, side="right") - first, most)
        asked = np.repeat(np.arange(len(keys)), counts)
        found = np.arange(len(asked)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        return asked, self._places[found].astype(np.intp)


def _keys(descriptors: NDArray[np.uint8]) -> NDArray[np.uint32]:
    runs = np.empty((len(descriptors), _RUNS, 4), np.uint8)
    runs[..., :3], runs[..., 3] = descriptors[:, : 3 * _RUNS].reshape(-1, _RUNS, 3), np.arange(_RUNS)
    return runs.view(np.uint32).ravel()


def _owners(parts: Sequence[NDArray[Any]]) -> Indices:
    return np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _votes(seen: NDArray[Any], known: NDArray[Any], pages: Indices, count: int) -> Indices:
    """For each page, the most pairs of corners that put its middle in one place, at one angle."""
    turn, scale = seen[:, 3] - known[:, 3], seen[:, 2] / known[:, 2]
    from_middle = (known[:, 0] - 850 + 1j * (known[:, 1] - 1100)) * np.exp(1j * np.radians(turn))
    middle = (seen[:, 0] + 1j * seen[:, 1] - from_middle * scale) / (6 * float(seen[:, 2].min(initial=np.inf)))
    votes = np.zeros(count, np.intp)
    for shift in (0, 0.5):  # A peak that one grid of cells cuts apart lies whole in the other.
        cell = pages
        for value in ((turn + 22.5) % 360 / 45, middle.real, middle.imag):
            cell = cell * 64 + np.floor(value + shift).astype(np.intp) % 64
        cells, counts = np.unique(cell, return_counts=True)
        np.maximum.at(votes, cells // 64**3, counts)
    return votes
