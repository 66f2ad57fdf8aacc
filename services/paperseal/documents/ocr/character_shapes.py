"""What the picture shows of single characters: an I or a 1, an O or a 0."""

import re
from functools import cached_property
from statistics import median

from paperseal.documents.marks.glyphs import Glyphs, Stem
from paperseal.documents.marks.surface import Area, Surface
from paperseal.documents.ocr.engine import RecognisedWord

# Characters that are as tall as letters, and so are counted with them in the picture.
_TALL_SIGNS = "/\\()[]{}#$%&@?!§£€"


class CharacterShapes:
    """For the words of one page. A `place` is an index into a word's text."""

    def __init__(self, words: list[RecognisedWord], surface: Surface) -> None:
        self._words, self._surface = words, surface

    def seen(self, word: RecognisedWord, place: int) -> str | None:
        """The character that the picture shows, of the two that look alike."""
        if word.text[place] in "O0":
            return self._round(word, place)
        stem = self.stem(word, place)
        if stem == "flag":
            return "1"
        # In a few faces a 1 is a bare stroke too, and the page's other ones would show it.
        return "I" if stem and self._ones_have_flags is not False else None

    def is_small_one(self, word: RecognisedWord, place: int) -> bool:
        return self.stem(word, place) == "serifs" and self.is_small(word, place)

    def is_divider(self, word: RecognisedWord) -> bool:
        """The upright bar between the parts of an address is taller than any letter, and straighter than any hand."""
        if (bar := self._letters(word)[1].get(0)) is None or 7 * (bar[2] - bar[0]) > bar[3] - bar[1]:
            return False
        return 0 < 1.15 * self.tallest_beside(word) < bar[3] - bar[1]

    def is_small(self, word: RecognisedWord, place: int) -> bool:
        letter = self._letters(word)[1].get(place)
        return letter is not None and letter[3] - letter[1] < 0.8 * max(self.tallest_beside(word), self.height(word))

    def tallest_beside(self, word: RecognisedWord) -> int:
        """The height of the tallest letter in other words of its row, or 0 if there are none."""
        middle = (word.box[1] + word.box[3]) / 2
        row = [each for each in self._words if each.box[1] < middle < each.box[3] and each.box != word.box]
        nearest = sorted(
            (each for each in row if each.text.strip(".,:;").isalpha()), key=lambda each: abs(each.box[0] - word.box[0])
        )
        return max(
            (mark[3] - mark[1] for each in nearest[:6] for mark in Glyphs(self._surface, each.box).letters), default=0
        )

    def stem(self, word: RecognisedWord, place: int) -> Stem | None:
        glyphs, letters = self._letters(word)
        return glyphs.stem(letters[place]) if place in letters else None

    def height(self, word: RecognisedWord) -> int:
        return self._letters(word)[0].height

    def has_mark(self, word: RecognisedWord, place: int) -> bool:
        """Whether the character stands clear of its neighbours."""
        return place in self._letters(word)[1]

    def _round(self, word: RecognisedWord, place: int) -> str | None:
        """An O is clearly wider than the digits beside it, but for in a typewriter's face."""
        letters = self._letters(word)[1]
        if place not in letters:
            return None
        left, top, right, bottom = letters[place]
        digits = [mark[2] - mark[0] for at, mark in letters.items() if word.text[at] in "23456789"]
        slimness, beside = (right - left) / (bottom - top), (right - left) / median(digits) if digits else None
        if slimness > 0.82 and (beside is None or beside > 1.2):
            return "O"
        is_narrow = slimness < 0.78 and (beside is None or beside < 1.15)
        return "0" if is_narrow and word.text[place] == "0" else None

    def _letters(self, word: RecognisedWord) -> tuple[Glyphs, dict[int, Area]]:
        """The mark of each character, by its place in the text. Where letters touch, only the first is known."""
        glyphs = Glyphs(self._surface, word.box)
        places = [place for place, each in enumerate(word.text) if each.isalnum() or each in _TALL_SIGNS]
        if word.angle or not glyphs.letters:
            return glyphs, {}
        # Beside old-style figures a comma is as tall as a letter.
        if len(places) <= len(glyphs.letters) <= len(places) + word.text.endswith((",", ";")):
            return glyphs, dict(zip(places, glyphs.letters, strict=False))
        left, top, right, bottom = glyphs.letters[0]
        is_single = len(glyphs.letters) < len(places) and right - left < 0.7 * (bottom - top)
        return glyphs, {places[0]: glyphs.letters[0]} if is_single else {}

    def is_typeset(self, word: RecognisedWord) -> bool:
        """Capitals and figures of one height on one line, as no hand writes them."""
        return self.is_level(word, 3) and not (self._ones_have_flags is None and "1" in word.text)

    def is_level(self, word: RecognisedWord, least: int) -> bool:
        """Whether so many of its characters stand clear, and all of them between the same two lines."""
        letters = [mark for place, mark in self._letters(word)[1].items() if word.text[place].isalnum()]
        if len(letters) < least:
            return False
        tops, bottoms = ([mark[side] for mark in letters] for side in (1, 3))
        return max(max(tops) - min(tops), max(bottoms) - min(bottoms)) <= max(1, 0.08 * (max(bottoms) - min(tops)))

    @cached_property
    def _ones_have_flags(self) -> bool | None:
        """By the ones that come after another digit. None if the page has none."""
        numbers = [
            (word, found)
            for word in self._words
            if not re.search("[A-Za-z]", word.text)
            and (found := re.search(r"(?<=\d)1|(?<=\d[/.-])1|^1(?=\d?[/-]\d)", word.text))
        ]
        stems = [stem for word, found in numbers[:8] if (stem := self.stem(word, found.start()))]
        return stems.count("flag") > 0.7 * len(stems) if stems else None
