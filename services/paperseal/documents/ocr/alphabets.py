"""Which languages PP-OCR can read, and the characters that it may choose from for each."""

from typing import Literal

from paperseal.documents.ocr.tessdata import installed_languages

# "chinese" and "japanese" are all that the models know. Only the small one has kana.
Alphabet = Literal["latin", "chinese", "japanese"]

# By Tesseract's codes. Vietnamese is not here, because the models lack most of its accented vowels.
_LATIN = frozenset(
    "afr bos cat ces cym dan deu eng est eus fin fra gle glg hrv hun ind isl ita lat lav lit mlt msa nld nor oci "  # noqa: SIM905
    "pol por ron slk slv spa sqi swa swe tgl fil tur".split()
)
_HAN = frozenset({"chi_sim", "chi_tra", "jpn"})
_SIGNS = "ȘșȚț‘’“”„–—•…€₹™≤≥μ↑↓⁰⁴⁵⁶⁷⁸⁹✓✔□☐☑☒■○●"  # noqa: RUF001


def alphabet_of(languages: tuple[str, ...]) -> Alphabet | None:
    """None if PP-OCR cannot read one of the languages."""
    others = set(languages) - _LATIN
    if not others:
        return "latin"
    if others <= _HAN:
        return "japanese" if "jpn" in others else "chinese"
    return None


def readable_languages(*, with_models: bool) -> set[str]:
    """Each by itself. A job that mixes PP-OCR's languages with others needs Tesseract's file for all of them."""
    return installed_languages() | (_LATIN | _HAN if with_models else set())


def is_in(alphabet: Alphabet, character: str) -> bool:
    return alphabet != "latin" or character <= "\u017f" or character in _SIGNS
