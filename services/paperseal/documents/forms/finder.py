"""Recognises a page as a copy of one of a tenant's forms, and reads it as that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from paperseal.core.pages import Page
from paperseal.documents.form_shelf import Shelf
from paperseal.documents.forms.alignment import Picture, Placement
from paperseal.documents.forms.catalogue import Catalogue
from paperseal.documents.forms.digital import digital_copy
from paperseal.documents.forms.features import Features, features_of, word_pairs
from paperseal.documents.forms.known_page import KnownPage
from paperseal.documents.forms.masks import evened
from paperseal.documents.forms.readings import with_fields
from paperseal.documents.forms.scanned import read_copy
from paperseal.documents.forms.template import MINIATURE, PageTemplate
from paperseal.documents.ocr.engine import Recipe
from paperseal.documents.ocr.recognition import Recognisers
from paperseal.documents.reading.verdict import is_digital, with_ocr
from paperseal.documents.sheet import Grey, Sheet

# How many tenants' catalogues a reader keeps, and how many pages' pictures, at about 20 MB each.
_SHELVES, _PAGES = 8, 6
_MOST_TRIED = 3
_MOST_TELLING = 3000


def read_scanned(shelf: Shelf, sheet: Sheet, engines: Recognisers, recipe: Recipe) -> Page | None:
    """None if the picture is of no registered page."""
    if sheet.pixels is None or (is_digital(sheet) and not sheet.is_scan):
        return None
    seen, picture = features_of(sheet.pixels, is_blank=False), Picture(sheet.pixels)
    copies = []
    for known, placement in _placed(shelf, picture, seen):
        if copy := read_copy(known, picture, placement, engines, recipe):
            copies.append((known, copy))
            if not copy.changes:
                break
    if not copies:
        return None
    known, copy = min(copies, key=lambda each: each[1].changes)
    return with_fields(with_ocr(sheet, copy.read), known.registered, copy.findings, lambda word: word.source != "ocr")


def has_text_of_a_form(shelf: Shelf, sheet: Sheet) -> bool:
    return bool(sheet.words and _catalogue(shelf).by_text(word_pairs(sheet.words)))


def with_digital_form(shelf: Shelf, page: Page, sheet: Sheet) -> Page:
    """The page as it is, if its own text is that of no registered page."""
    likely = _catalogue(shelf).by_text(word_pairs(sheet.words))[:_MOST_TRIED]
    copies = filter(None, (digital_copy(_known(shelf, number), page, sheet.pixels) for number in likely))
    best = min(copies, key=lambda copy: copy.changes, default=None)
    return best.page if best else page


def _placed(shelf: Shelf, picture: Picture, seen: Features) -> Iterator[tuple[KnownPage, Placement]]:
    """The registered pages that the picture shows most of, the likeliest first."""
    likely = _catalogue(shelf).by_picture(seen)[:_MOST_TRIED]
    tried: set[int] = set()
    for number in likely:
        if number in tried or not (placement := _known(shelf, number).aligner.place(picture, seen)):
            continue
        closer = _closest_sibling(shelf, number, picture, placement)
        if closer is not None and closer not in tried:
            tried.add(closer)
            if other := _known(shelf, closer).aligner.place(picture, seen):
                yield _known(shelf, closer), other
        tried.add(number)
        yield _known(shelf, number), placement


@dataclass(frozen=True)
class _Sibling:
    number: int
    # Where its miniature differs from the page's, and what each has there.
    places: NDArray[np.intp]
    own: NDArray[np.float32]
    other: NDArray[np.float32]


def _closest_sibling(shelf: Shelf, number: int, picture: Picture, placement: Placement) -> int | None:
    """Corners cannot tell apart pages that differ in a few words, so the picture is looked at just where they do."""
    siblings = _siblings(shelf, number)
    if not siblings:
        return None
    rows, columns = placement.shape
    shown = _soft(picture.warped(placement, (0, 0, columns, rows), MINIATURE))

    def gain(sibling: _Sibling) -> float:
        there = shown[sibling.places]
        return float(np.square(there - sibling.other).sum() - np.square(there - sibling.own).sum())

    closest = max(siblings, key=gain)
    return closest.number if gain(closest) > 0 else None


def _soft(miniature: Grey) -> NDArray[np.float32]:
    """How dark each pixel is, with 1 for the mean of the page's print."""
    depth = 255 - cv2.GaussianBlur(evened(miniature, 5), (3, 3), 0.6).astype(np.float32).ravel()
    return np.asarray(depth / depth[depth > 30].mean(), np.float32)


@lru_cache(_SHELVES * _PAGES)
def _siblings(shelf: Shelf, number: int) -> list[_Sibling]:
    others = _catalogue(shelf).siblings(number)
    if not others:
        return []
    miniature = _known(shelf, number).template.miniature()
    other, siblings = _soft(miniature), []
    for each in others:
        if (own_miniature := _template(shelf, each).miniature()).shape == miniature.shape:
            own = _soft(own_miniature)
            places = np.flatnonzero(abs(own - other) > 0.15)
            places = places[:: len(places) // _MOST_TELLING + 1]
            siblings.append(_Sibling(each, places, own[places], other[places]))
    return siblings


@lru_cache(_SHELVES)
def _catalogue(shelf: Shelf) -> Catalogue:
    return Catalogue(shelf)


@lru_cache(_PAGES)
def _known(shelf: Shelf, number: int) -> KnownPage:
    return KnownPage(_catalogue(shelf).pages[number], _template(shelf, number))


def _template(shelf: Shelf, number: int) -> PageTemplate:
    registered = _catalogue(shelf).pages[number]
    return PageTemplate(shelf.template(registered.form), registered.page)
