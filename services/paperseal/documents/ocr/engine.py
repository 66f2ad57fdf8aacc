"""What reading asks of an OCR engine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from paperseal.core.pages import Engine, ModelFile, Profile, Turn, Word, WordDoubt
from paperseal.documents.geometry import Box
from paperseal.documents.sheet import Grey
from paperseal.hashing import file_sha256


@dataclass(frozen=True)
class RecognisedWord:
    text: str
    # In pixels of the image that the engine was given.
    box: Box
    confidence: float
    line: int
    angle: Turn = 0
    # What a second reading gave, if that differs.
    alternative: str | None = None
    # A surer reading would settle "weak", and none of the others.
    doubt: WordDoubt | None = None
    # `confidence` may be in the shapes alone, taking I, l and 1 as one, and O and 0. This is in the very characters.
    exact: float = 100
    # Degrees clockwise by which its line slopes, beyond `angle`.
    slant: float = 0
    # There is room for one more character between two of its own, which is a reason to read it again.
    seems_short: bool = False

    @property
    def doubtful(self) -> bool:
        return self.doubt is not None


@dataclass(frozen=True)
class Recipe:
    """How one page is to be read."""

    profile: Profile
    languages: tuple[str, ...]
    # The scan has few pixels to a letter.
    coarse: bool = False
    # The height of the median glyph in the image that the engine is given, in pixels.
    glyph: float = 16


class Recogniser(Protocol):
    def recognise(self, image: Grey, recipe: Recipe) -> list[RecognisedWord]:
        """The words of an upright page, line by line. Weak ones have been read twice."""

    def read_lines(self, lines: Sequence[Grey], recipe: Recipe, *, twice: bool) -> list[list[RecognisedWord]]:
        """The words of each cutting, which holds one upright line."""

    def reread_lines(
        self, lines: Sequence[Grey], first: list[list[RecognisedWord]], recipe: Recipe
    ) -> list[list[RecognisedWord]]:
        """What `read_lines` gives with `twice`, from what it gave without."""

    def describe(self, recipe: Recipe) -> Engine: ...


def characters(words: Iterable[Word | RecognisedWord]) -> int:
    return sum(len(word.text) for word in words)


def mean_confidence(words: Sequence[RecognisedWord]) -> float:
    """By character, so that a speck taken for a full stop counts for less than a word."""
    return sum(word.confidence * len(word.text) for word in words) / max(characters(words), 1)


def legibility(words: Sequence[RecognisedWord]) -> float:
    """Characters in sure words. Upside-down text gives few, although single letters and digits look sure."""
    return sum(len(word.text) * (word.confidence / 100) ** 4 for word in words if sum(map(str.isalnum, word.text)) >= 3)


@cache
def model_file(path: Path, name: str) -> ModelFile:
    return ModelFile(name=name, sha256=file_sha256(path))
