"""Checks that a page's fonts draw the letters that they claim to, by reading a sample of their words."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b

from paperseal.documents.pdf.glyphs import Glyph, Run, Shape
from paperseal.documents.pdf.sign_check import between_figures, is_contradicted, may_be_a_sign, with_false_outlines
from paperseal.documents.pdf.typesetting import Sample, typeset
from paperseal.documents.sheet import Grey

# Takes upright words, and gives the text of each with its confidence.
ReadCrops = Callable[[list[Grey]], list[tuple[str, float]]]

_SURE = 85
_TRIES, _MOST_SAMPLES, _LONGEST_SAMPLE = 3, 400, 16
_FOREIGN_SAMPLES = 8
_MOST_REMEMBERED = 100_000
# No picture of one word tells these apart.
_ALIKE = str.maketrans("1l|0", "iiio")
_STOPS = set(".,:;-")


@dataclass
class FontFindings:
    # Every shape of the fonts that mostly show something other than they claim.
    wrong: set[Shape] = field(default_factory=set)
    # Single shapes that were read as another character, in fonts that are otherwise right.
    doubted: set[Shape] = field(default_factory=set)


class FontCheck:
    """Remembers the look of each glyph that proved right, so that a font in common use is read only once."""

    def __init__(self, read_latin: ReadCrops, read_any: ReadCrops, proven: set[bytes]) -> None:
        self._read_latin, self._read_any, self._proven = read_latin, read_any, proven

    def examine(self, runs: Iterable[Run], hidden: set[Glyph]) -> FontFindings:
        words = list(dict.fromkeys(_words(runs, hidden)))
        fonts: dict[int, set[Shape]] = {}
        for word in words:
            fonts.setdefault(word[0].font_id, set()).update(word)
        looks = {shape: _look(shape) for shapes in fonts.values() for shape in shapes if _is_checked(shape)}
        unproven = {shape for shape, look in looks.items() if look not in self._proven}
        unconfirmed, contradicted = self._check_latin(words, {shape for shape in unproven if _is_latin(shape)})
        contradicted |= self._false_signs([each for each in unproven if each in unconfirmed or may_be_a_sign(each)])
        findings = FontFindings(doubted=contradicted | with_false_outlines(words))
        for font, shapes in fonts.items():
            letters = [shape for shape in shapes if _is_latin(shape) and _folded(shape.text)]
            foreign = {shape for shape in shapes & unproven if shape.text.isalpha() and not _is_latin(shape)}
            mostly_unconfirmed = len(letters) >= 4 and 2 * len(unconfirmed.intersection(letters)) > len(letters)
            if mostly_unconfirmed or self._shows_other_letters([w for w in words if w[0].font_id == font], foreign):
                findings.wrong |= shapes
        if len(self._proven) > _MOST_REMEMBERED:
            self._proven.clear()
        self._proven.update(looks[shape] for shape in unproven - unconfirmed - contradicted - findings.wrong)
        return findings

    def _check_latin(self, words: list[Sample], unconfirmed: set[Shape]) -> tuple[set[Shape], set[Shape]]:
        """The shapes that no reading confirmed, and those of them that a sure one contradicted.

        Every shape is sampled, since a font may exchange just two digits.
        """
        waiting = [tuple(filter(_is_latin, word))[:_LONGEST_SAMPLE] for word in words if unconfirmed.intersection(word)]
        waiting = sorted(dict.fromkeys(waiting), key=lambda word: abs(len(word) - 7))
        contradicted: set[Shape] = set()
        for _ in range(_TRIES):
            if not (chosen := _covering(waiting, unconfirmed)):
                break
            waiting = [word for word in waiting if word not in chosen]
            # Engines read a lone character badly.
            chosen = [word * math.ceil(3 / len(word)) for word in chosen]
            for word, (text, confidence) in zip(chosen, self._read_latin(list(map(typeset, chosen))), strict=True):
                agreed, opposed = _compare(word, text)
                unconfirmed -= agreed
                contradicted |= opposed if confidence >= _SURE else set()
        return unconfirmed, contradicted & unconfirmed

    def _false_signs(self, shapes: list[Shape]) -> set[Shape]:
        shapes = sorted(shapes, key=lambda shape: (shape.text, shape.number))[:_MOST_SAMPLES]
        read = self._read_latin([typeset(between_figures(shape)) for shape in shapes]) if shapes else []
        sure = ((shape, text) for shape, (text, confidence) in zip(shapes, read, strict=True) if confidence >= _SURE)
        return {shape for shape, text in sure if is_contradicted(shape, text)}

    def _shows_other_letters(self, words: list[Sample], foreign: set[Shape]) -> bool:
        """Whether words that claim another alphabet are read surely, and as something else.

        An engine that does not know the alphabet makes a mix of capitals and small letters of it, which proves nothing.
        """
        chosen = [word[:_LONGEST_SAMPLE] for word in words if len(word) >= 4 and len(foreign.intersection(word)) >= 3]
        if len(chosen := chosen[:_FOREIGN_SAMPLES]) < 2:
            return False
        others = 0
        for word, (text, confidence) in zip(chosen, self._read_any(list(map(typeset, chosen))), strict=True):
            shared = Counter(_folded(text)) & Counter(_folded("".join(shape.text for shape in word)))
            is_word = len(text) >= 4 and text[1:].islower() and len(text) >= 0.8 * len(word)
            others += confidence >= _SURE and is_word and shared.total() < 0.3 * len(word)
        return others > len(chosen) * 0.6


def _words(runs: Iterable[Run], hidden: set[Glyph]) -> Iterator[Sample]:
    """Stretches of one font's glyphs that follow on one another."""
    word: list[Shape] = []
    last, step = (0.0, 0.0), 0.0
    for run in runs:
        for glyph in run.glyphs:
            shape, shows = glyph.shape, glyph.box and glyph not in hidden
            follows = abs(math.dist(glyph.origin, last) - step) <= step / 2
            if word and not (shows and follows and shape.font_id == word[0].font_id):
                yield tuple(word)
                word = []
            if shows:
                word.append(shape)
            last, step = glyph.origin, shape.advance * run.em
    if word:
        yield tuple(word)


def _covering(words: list[Sample], shapes: set[Shape]) -> list[Sample]:
    chosen, left = [], set(shapes)
    for word in words:
        if not left.isdisjoint(word):
            chosen.append(word)
            left -= set(word)
    return chosen[:_MOST_SAMPLES]


def _compare(word: Sample, text: str) -> tuple[set[Shape], set[Shape]]:
    """The shapes that a reading agrees with, and those that it may be against."""
    claimed, read = [(shape, letter) for shape in word for letter in _folded(shape.text)], _folded(text)
    if len(claimed) != len(read):
        # Engines drop and double letters. Only a digit too many or too few is worth a doubt.
        digits = sum(map(str.isdigit, "".join(shape.text for shape in word))), sum(map(str.isdigit, text))
        return set(), set(word) if 0 not in digits and digits[0] != digits[1] else set()
    opposed = {shape for (shape, letter), seen in zip(claimed, read, strict=True) if letter != seen}
    return set(word) - opposed, opposed


def _folded(text: str) -> str:
    """Letters and digits, without their case and accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower().translate(_ALIKE)))


def _is_checked(shape: Shape) -> bool:
    return _is_latin(shape) or shape.text.isalpha() or may_be_a_sign(shape)


def _is_latin(shape: Shape) -> bool:
    return shape.text in _STOPS or (shape.text.isalnum() and shape.text.isascii()) or _is_accented(shape.text)


def _is_accented(text: str) -> bool:
    return text.isalpha() and unicodedata.name(text[0], "").startswith("LATIN") and _folded(text).isascii()


def _look(shape: Shape) -> bytes:
    return blake2b(typeset((shape,)).tobytes() + shape.text.encode(errors="replace"), digest_size=16).digest()
