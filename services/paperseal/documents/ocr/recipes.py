"""Which engine reads a page, and how the page is prepared for it."""

from dataclasses import dataclass

from paperseal.core.pages import Profile
from paperseal.documents.ocr.engine import Layout

# Median glyph height in pixels. Ordinary body text is under this at about 130 dpi and less.
_COARSE_BELOW = 11

# Tesseract's codes for the languages whose whole alphabet PP-OCR is left with.
_LATIN = frozenset(
    "afr bos cat ces cym dan deu eng est eus fin fra gle glg hrv hun ind isl ita lat lav lit mlt msa nld nor oci "  # noqa: SIM905
    "pol por ron slk slv spa sqi swa swe tgl fil tur".split()
)


@dataclass(frozen=True)
class Recipe:
    name: str
    # The page is scaled until its median glyph is this many pixels high, and its width then by `squeeze`.
    glyph_height: float
    layout: Layout
    squeeze: float = 1
    # A first reading that is less sure than this may be of a page that is the wrong way up.
    upright_from: int = 70


PP_OCR = Recipe("C", 14, "sparse", upright_from=85)


def is_coarse(glyph_height: float) -> bool:
    return glyph_height < _COARSE_BELOW


def is_latin(languages: tuple[str, ...]) -> bool:
    return _LATIN.issuperset(languages)


def tesseract_recipe(profile: Profile, glyph_height: float) -> Recipe:
    layout: Layout = "sparse" if is_coarse(glyph_height) else "page"
    return Recipe("A", 11, layout, 0.9) if profile == "fast" else Recipe("B", 16, layout)
