"""Holds a line's words against their picture, and doubts those whose picture shows what their text does not."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from statistics import median

from paperseal.core.accents import without_accents
from paperseal.documents.geometry import union
from paperseal.documents.marks.glyphs import Glyphs
from paperseal.documents.marks.handwriting import Face, is_by_hand, strays
from paperseal.documents.marks.strikes import is_crossed, is_struck
from paperseal.documents.marks.surface import Surface
from paperseal.documents.ocr.common_words import COMMON_WORDS
from paperseal.documents.ocr.engine import RecognisedWord
from paperseal.documents.ocr.neighbours import Neighbours
from paperseal.documents.ocr.small_figures import with_small_figures_checked
from paperseal.documents.ocr.spelling import core, has_letters, is_plain, marks_above

# A plain word of running prose that scores this is not worth the time of a look.
_BEYOND_QUESTION = 99.5
# Strays to a mark, for one handwritten word among printed ones.
_WORD_BY_HAND = 0.6
_SURE_OF_A_POINT = 99


class Print:
    """What a page's print is like, by samples of its surest words."""

    def __init__(self, words: list[RecognisedWord], surface: Surface) -> None:
        self.surface = surface
        self.neighbours = Neighbours(words)
        self._sure = [word for word in words if word.confidence >= 95 and len(word.text) > 3 and not word.angle]

    @cached_property
    def face(self) -> Face | None:
        sure = self._sure[:: len(self._sure) // 15 + 1]
        sample = [glyphs for word in sure if (glyphs := Glyphs(self.surface, word.box)).letters]
        return Face.of(sample) if len(sample) >= 4 else None

    @cached_property
    def is_whole(self) -> bool:
        """In worn or faint print letters come apart, and a word with a mark too many means nothing."""
        plain = [word for word in self._sure if is_plain(word.text)]
        return not any(_lacks_a_letter(w.text, Glyphs(self.surface, w.box)) for w in plain[:: len(plain) // 200 + 1])


def scrutinised(phrase: list[RecognisedWord], page: Print, *, is_prose: bool) -> Iterator[RecognisedWord]:
    surface = page.surface
    seen = {word: Glyphs(surface, word.box, word.slant) for word in phrase if _deserves_a_look(word, is_prose)}
    by_hand = _written_by_hand(phrase, seen, surface, page.face, is_prose)
    # Figures read as something either way up, so it takes a word to show that a phrase is upside down.
    may_be_upright = phrase[0].angle == 180 and not any(re.search(r"[^\W\d]{3}", word.text) for word in phrase)
    for word in phrase:
        text = core(word.text)
        if text.lower() in COMMON_WORDS and not _is_marred(word, surface, is_upright=False):
            yield replace(word, doubt="handwriting") if word in by_hand and len(by_hand) > 1 else word
            continue
        checked = _checked(word, seen[word], page) if word in seen else word
        if (len(text) > 1 or text.isdigit()) and _is_marred(word, surface, is_upright=word in seen):
            yield replace(checked, doubt="struck")
        elif word in by_hand:
            yield replace(checked, doubt="handwriting")
        else:
            yield replace(checked, doubt="lookalike") if may_be_upright else checked


def _is_marred(word: RecognisedWord, surface: Surface, *, is_upright: bool) -> bool:
    if not word.angle % 180 and _has_separate_letters(text := core(word.text)) and is_struck(surface, word.box, text):
        return True
    return is_upright and is_crossed(surface, word.box)


def _deserves_a_look(word: RecognisedWord, is_prose: bool) -> bool:
    is_certain = is_prose and word.confidence >= _BEYOND_QUESTION and is_plain(word.text)
    return not word.angle and (_has_separate_letters(word.text) or word.text == "%") and not is_certain


def _has_separate_letters(text: str) -> bool:
    """Latin, Greek, Cyrillic or figures. Other scripts join their letters, or do not stand them on a line."""
    return has_letters(text) and all(each < "\u0530" or "\u1e00" <= each < "\u2e00" for each in text)


def phrases_of(words: list[RecognisedWord]) -> list[list[RecognisedWord]]:
    """A phrase ends with its line, at a wide gap, and with a label."""
    phrases: list[list[RecognisedWord]] = []
    for before, word in zip([None, *words], words, strict=False):
        if (
            not before
            or before.line != word.line
            or before.text.endswith(":")
            or (not word.angle and word.box[0] - before.box[2] > 1.5 * (word.box[3] - word.box[1]))
        ):
            phrases.append([])
        phrases[-1].append(word)
    return phrases


def _written_by_hand(
    phrase: list[RecognisedWord],
    seen: dict[RecognisedWord, Glyphs],
    surface: Surface,
    face: Face | None,
    is_prose: bool,
) -> set[RecognisedWord]:
    seen = {word: glyphs for word, glyphs in seen.items() if glyphs.letters}
    # Old-style figures go above and below the line.
    found = {w: 0 if is_prose and re.search(r"\d", w.text) else strays(g.body, w.text) for w, g in seen.items()}
    marks = sum(len(seen[word].letters) if word in seen else len(word.text) for word in phrase)
    text, all_strays = "".join(word.text for word in phrase), sum(found.values())
    # Engines break hand-printed capitals into words too short to judge.
    is_broken_up = len(phrase) > 1 and any(len(word.text) < 3 for word in phrase)
    if is_broken_up and len(seen) == len(phrase) and 2 * sum(map(str.isupper, text)) > len(text):
        all_strays = max(
            all_strays, strays(Glyphs(surface, union(word.box for word in phrase), phrase[0].slant).body, text)
        )
    is_clean_prose = is_prose and median(word.confidence for word in phrase) >= _BEYOND_QUESTION
    if is_clean_prose:
        seen = {word: glyphs for word, glyphs in seen.items() if word.confidence < _BEYOND_QUESTION}
    elif seen and is_by_hand(list(seen.values()), all_strays, marks, face):
        return set(seen)
    return {
        word
        for word, glyphs in seen.items()
        if found[word] >= max(3, _WORD_BY_HAND * len(glyphs.letters)) or glyphs.is_cursive(len(core(word.text)))
    }


def _starts_with_a_capital(text: str, glyphs: Glyphs) -> bool:
    """Some capitals differ from their small letters only in height."""
    if not re.match("[cosuvwxz][acemnorsuvwxz]", without_accents(text)) or len(glyphs.letters) < 3:
        return False
    first, second = (bottom - top for _, top, _, bottom in glyphs.letters[:2])
    return (
        len(glyphs.letters) >= len(text) - 1
        and first > 1.25 * second
        and glyphs.letters[0][3] - glyphs.letters[1][3] < 2
    )


def _lacks_a_letter(text: str, glyphs: Glyphs) -> bool:
    """Engines pass over a letter that they do not know, and over the second of two that are alike."""
    widest = 1.3 if re.search("[mwMNW]", text) else 0.8
    return glyphs.side_by_side(widest) > len(text) + sum(character in '"“”%ы' for character in text)


def _lacks_a_stroke(text: str, glyphs: Glyphs) -> bool:
    """Engines run thin letters together, as in "Iliana". Then there are more bare strokes than it has."""
    if len(glyphs.letters) <= len(re.sub("[.:'’-]", "", text)):  # noqa: RUF001
        return False
    strokes = sum(
        right - left < 0.25 * (bottom - top) and bottom - top > 0.9 * glyphs.height
        for left, top, right, bottom in glyphs.letters
    )
    # The stem of a faintly printed h or d can come away too.
    return strokes > len(re.findall(r"[Il1jftbdhkpqBDHKMNPRU!()\[\]]", text))


def _checked(word: RecognisedWord, glyphs: Glyphs, page: Print) -> RecognisedWord:
    text = core(word.text)
    if word.text in ("O", "o") and glyphs.fragments > 1:  # A ring with a mark in it.
        return replace(word, doubt="box", alternative="●")
    if (checked := with_small_figures_checked(word, glyphs)) is not word:
        return checked
    if (
        re.fullmatch("[A-Z][a-z]{3,}l", word.text)
        and (apart := glyphs.last_apart())
        and word.text.endswith("l" * apart)
    ):
        # A Roman numeral, as in "Algebra I", is read as the end of the word before it.
        return replace(word, text=f"{word.text[:-apart]} {'I' * apart}", doubt="marks", alternative=word.text)
    if _starts_with_a_capital(text, glyphs):
        word = replace(word, text=word.text.replace(text[0], text[0].upper(), 1))
    # Print in separate dots, or broken up, is misread with confidence.
    doubtful = glyphs.fragments > 4 * len(word.text) + 2 or _lacks_a_stroke(word.text, glyphs)
    # Capitals in small print come apart too easily for their marks to be counted.
    doubtful |= not (text.isalpha() and text.isupper()) and _lacks_a_letter(word.text, glyphs) and page.is_whole
    if re.search(r"\d", text):
        # A first or last digit that is passed over lies so near the box that it would pass for the tip of the next.
        wider = Glyphs(page.surface, page.neighbours.with_room_beside(word.box), word.slant)
        doubtful |= _lacks_a_letter(word.text, wider) and not _lacks_a_letter(word.text, glyphs)
    if re.fullmatch(r"\W?[\d.,]+[a-z%]*", text):
        doubtful |= glyphs.points() > len(re.findall("[.,]", word.text))
        # A fax takes the tail off a comma.
        if re.fullmatch(r"\W?[1-9]\d{0,2}(\.\d{3})+(\.\d\d)?", text) and (
            word.confidence < _SURE_OF_A_POINT or re.search(r"\..*\.\d\d$", text)
        ):
            return replace(word, doubt="marks", alternative=re.sub(r"\.(?=\d{3})", ",", word.text))
    elif (
        text.isalpha()
        and not text.isascii()
        and word.alternative
        and without_accents(text).lower() == core(word.alternative).lower()
    ):
        if glyphs.accents() <= marks_above(core(word.alternative)):  # One reading took a speck for an accent.
            return replace(word, text=word.alternative, confidence=max(word.confidence, 90), alternative=word.text)
    elif text.isalpha() and text.istitle() and max(text) < "\u0250":
        doubtful |= glyphs.accents() > marks_above(text) or glyphs.dots_below() > len(
            re.findall("[gjpqyJQçşșțąę]", text)
        )
    return replace(word, doubt="marks") if doubtful else word
