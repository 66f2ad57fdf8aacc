"""Keeps what is right in the text layer that an earlier OCR pass, or a person, left on a scan."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from paperseal.core.pages import Box, Word
from paperseal.documents.geometry import area, overlap, union

# A layer is sound if it has this share of the words that we are sure of, where it has any.
_SOUND_FROM, _LEAST_WITNESSES = 0.7, 3
# From this confidence, our word stands against any other.
_CERTAIN = 97


@dataclass
class _Place:
    """Words that lie on one another. Two engines need not part a line at the same spots."""

    old: list[Word] = field(default_factory=list)
    new: list[Word] = field(default_factory=list)

    @property
    def agrees(self) -> bool:
        return _letters(self.old) == _letters(self.new)

    @property
    def is_foreign(self) -> bool:
        """The old words are in a script of which ours have no letter."""
        scripts = _scripts(self.old)
        return bool(scripts) and "LATIN" not in scripts and not scripts & _scripts(self.new)

    @property
    def adds_accents(self) -> bool:
        """They differ only where the old words have letters beyond ASCII, and ours have fewer of those."""
        old, new = _letters(self.old), _letters(self.new)
        accents = sum(not letter.isascii() for letter in old)
        if not sum(not letter.isascii() for letter in new) < accents < min(9, len(old)):
            return False
        return re.fullmatch("".join(letter if letter.isascii() else ".{0,2}" for letter in old), new) is not None


def with_earlier_text(
    earlier: list[Word], found: list[Word], regions: list[Box], *, knows_accents: bool
) -> tuple[list[Word], list[Box]]:
    """Our words and unread regions, bettered by the earlier words, which all lie on marks of some kind."""
    places = _places(earlier, found)
    witnesses = [place for place in places if place.new and not place.is_foreign and not _has_doubt(place.new)]
    agreeing = sum(place.agrees or place.adds_accents for place in witnesses)
    if agreeing < _SOUND_FROM * len(witnesses):
        return found, regions
    # With too few words to try it by, a layer may still be all that there is, but a person must say so.
    is_sound = agreeing >= _LEAST_WITNESSES
    chosen = [(place, _chosen(place, regions, is_sound, knows_accents)) for place in places]
    explained = [word.box for place, words in chosen if place.is_foreign and is_sound for word in words]
    return _merged(found, chosen), [region for region in regions if not _is_spanned(region, explained)]


def _merged(found: list[Word], chosen: list[tuple[_Place, list[Word]]]) -> list[Word]:
    """An earlier word where we have none goes beside its neighbour, or else on a line after all of ours."""
    standing = {id(word): [word] for word in found}
    # By the earlier line: our word that it has got to, and its words before any of ours.
    reached: dict[int, Word] = {}
    waiting: defaultdict[int, list[Word]] = defaultdict(list)
    for place, words in chosen:
        line = place.old[0].line
        if place.new:
            if words:
                standing |= {id(word): [] for word in place.new} | {id(place.new[0]): words.copy()}
            standing[id(place.new[0])][:0] = waiting.pop(line, [])
            reached[line] = place.new[-1]
        else:
            (standing[id(reached[line])] if line in reached else waiting[line]).extend(words)
    kept = [each.model_copy(update={"line": word.line}) for word in found for each in standing[id(word)]]
    after = max((word.line for word in found), default=-1) + 1
    return kept + [word.model_copy(update={"line": after + line}) for line, words in waiting.items() for word in words]


def _chosen(place: _Place, regions: list[Box], is_sound: bool, knows_accents: bool) -> list[Word]:
    """What should stand at a place, or nothing if our own words do."""
    old, new = place.old, place.new
    if place.agrees:
        return []
    if knows_accents and place.adds_accents and len(new) == 1 and new[0].confidence >= _CERTAIN:
        # Two readers who could each have seen the accent differ.
        return [new[0].doubted("file_text", alternative=" ".join(word.text for word in old))]
    if (place.is_foreign and not _has_sure_number(new)) or (new and place.adds_accents):
        return old if is_sound else [word.doubted("file_text") for word in old]
    if not new:
        # Engines make short words of signatures and logos.
        is_unread = any(overlap(word.box, region) for word in old for region in regions)
        return [word.doubted("file_text") for word in old if is_unread or len(_letters([word])) >= 4]
    is_value = any(character.isupper() or character.isdigit() for word in old + new for character in word.text)
    if not _has_doubt(new) and not (is_sound and is_value and min(word.confidence for word in new) < _CERTAIN):
        return []
    text, other = (" ".join(word.text for word in words) for words in (new, old))
    if len(new) > 1:
        return [word.doubted("file_text") for word in new]
    return [new[0].doubted("file_text", text=text, alternative=other)]


def _places(earlier: list[Word], found: list[Word]) -> list[_Place]:
    """Each earlier word is in one place."""
    places: list[_Place] = []
    of_new: dict[int, _Place] = {}
    for word, beneath in zip(earlier, _beneath(earlier, found), strict=True):
        place = next((of_new[at] for at in beneath if at in of_new), None)
        if place is None:
            places.append(place := _Place())
        place.old.append(word)
        for at in (at for at in beneath if at not in of_new):
            place.new.append(found[at])
            of_new[at] = place
    return places


def _beneath(earlier: list[Word], found: list[Word]) -> Iterator[list[int]]:
    left, top, right, bottom = np.array([word.box for word in found]).reshape(-1, 4).T
    for word in earlier:
        across = np.minimum(right, word.box[2]) - np.maximum(left, word.box[0])
        down = np.minimum(bottom, word.box[3]) - np.maximum(top, word.box[1])
        smaller = np.minimum((right - left) * (bottom - top), area(word.box))
        yield np.flatnonzero((across > 0) & (across * down > 0.4 * smaller)).tolist()


def _is_spanned(region: Box, boxes: list[Box]) -> bool:
    """Whether words lie along the region from end to end, and across it."""
    touching = [box for box in boxes if overlap(box, region)]
    if not touching:
        return False
    covered = sum(overlap(box, region) for box in touching)
    return overlap(union(touching), region) > 0.6 * area(region) and covered > 0.45 * area(region)


def _has_doubt(words: list[Word]) -> bool:
    return any(word.doubtful for word in words)


def _has_sure_number(words: list[Word]) -> bool:
    return any(not word.doubtful and re.search(r"\d{3}", word.text) for word in words)


def _letters(words: list[Word]) -> str:
    text = unicodedata.normalize("NFKC", "".join(word.text for word in words))
    return "".join(filter(str.isalnum, text)).lower()


def _scripts(words: list[Word]) -> set[str]:
    return {unicodedata.name(letter, "?").split()[0] for letter in _letters(words) if letter.isalpha()}
