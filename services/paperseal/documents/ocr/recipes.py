"""How a page is prepared for its engine."""

from dataclasses import dataclass

from paperseal.core.pages import Profile
from paperseal.documents.ocr.engine import Layout

# Median glyph height in pixels. Body text is under this at about 130 dpi and less.
_COARSE_BELOW = 11


@dataclass(frozen=True)
class Recipe:
    name: str
    # The page is scaled until its median glyph is this many pixels high, and its width then by `squeeze`.
    glyph_height: float
    layout: Layout
    squeeze: float = 1


def tesseract_recipe(profile: Profile, glyph_height: float) -> Recipe:
    coarse = glyph_height < _COARSE_BELOW
    layout: Layout = "sparse" if coarse else "page"
    if profile == "fast":
        return Recipe("A", 10, layout, 1 if coarse else 0.9)
    return Recipe("B", 16, layout)
