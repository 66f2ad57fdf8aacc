"""Breaks a paragraph into lines, and puts each line's words in the order in which they are seen."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import NamedTuple

from bidi import algorithm as bidi

from paperseal.documents.layout.blocks import Paragraph, Style
from paperseal.documents.layout.fonts import Fonts

# In ems.
_SPACE, _COLUMN = 0.3, 0.58
# No line holds so long a word. The bound keeps the cost of cutting one in proportion to its length.
_TOKEN = re.compile(r"([^\S\n]*)(\n|\S{1,400})")
_LINE_END = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
# What takes up no room. An override of the direction could also make a line show other words than it holds.
_UNSEEN = [0xAD, 0x61C, 0x200B, 0x200E, 0x200F, 0xFEFF, *range(0x202A, 0x202F), *range(0x2060, 0x206A)]
_SHOWN_AS = (
    dict.fromkeys(_UNSEEN, "")
    | {code: chr(0x2400 + code) for code in range(32) if chr(code) not in "\t\n"}
    | dict.fromkeys([*range(0x7F, 0xA0), *range(0xD800, 0xE000)], "\ufffd")
)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]")
# Thai, Lao, Myanmar, Khmer, Chinese and Japanese put no spaces between their words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff\uff00-\uffef]")
_NEVER_FIRST = set("。、\uff0c\uff01\uff1f\uff09」』")


class Token(NamedTuple):
    gap: str
    # A word, or a line feed.
    text: str
    style: Style


@dataclass(slots=True)
class SetWord:
    """Lengths are in ems."""

    text: str
    style: Style
    left: float
    right: float
    # The place and the operators of each stretch that runs in one direction.
    pieces: list[tuple[float, str]]


def tokens(paragraph: Paragraph) -> Iterator[Token]:
    """A word has the style of its first character."""
    texts = [clean(span.text) for span in paragraph.spans]
    ends = list(accumulate(map(len, texts)))
    for match in _TOKEN.finditer("".join(texts).rstrip()):
        yield Token(match[1], match[2], paragraph.spans[bisect_right(ends, match.start(2))].style)


def clean(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", _LINE_END.sub("\n", text).translate(_SHOWN_AS))


def lines_of(paragraph: Paragraph, width: float, fonts: Fonts) -> Iterator[list[SetWord]]:
    """`width` is in ems. Each line has its words in the order in which they are read."""
    first_letter = next((c for span in paragraph.spans for c in span.text[:1000] if c.isalpha()), "a")
    from_the_right = bool(_RIGHT_TO_LEFT.match(first_letter))
    for line in _broken(paragraph, width, fonts):
        if line and (from_the_right or any(_RIGHT_TO_LEFT.search(word.text) for word in line)):
            _reorder(line, width, from_the_right, fonts)
        yield line


def _broken(paragraph: Paragraph, width: float, fonts: Fonts) -> Iterator[list[SetWord]]:
    line: list[SetWord] = []
    end, column = 0.0, 0
    for gap, text, style in tokens(paragraph):
        if text == "\n":
            yield line
            line, end, column = [], 0, 0
            continue
        column += len((" " * (column % 8) + gap).expandtabs()) - column % 8
        left = end + _SPACE if gap else end
        follows_a_sentence = gap == "  " and bool(line) and line[-1].text[-1] in ".?!"
        if gap == "\t" or (len(gap) > 1 and not follows_a_sentence):
            left = max(left + _SPACE, column * _COLUMN)
        while left + (shaped := fonts.shape(text)).width > width:
            may_cut = shaped.width > width or _UNSPACED.search(text)
            head = _fitting(text, width - left, fonts, at_least_one=left == 0) if may_cut else ""
            if head == text:
                break
            if head:
                part = fonts.shape(head)
                line.append(SetWord(head, style, left, left + part.width, [(left, part.operators)]))
            if line:
                yield line
            line, text, left, column = [], text[len(head) :], 0, 0
        end, column = left + shaped.width, column + len(text)
        if line and not gap:  # The rest of a very long word.
            line[-1].text, line[-1].right = line[-1].text + text, end
            line[-1].pieces.append((left, shaped.operators))
        else:
            line.append(SetWord(text, style, left, end, [(left, shaped.operators)]))
    if line:
        yield line


def _fitting(text: str, room: float, fonts: Fonts, *, at_least_one: bool) -> str:
    """The longest start of a word that fits. A mark stays with its letter, and a number whole if it can."""
    cuts = [at for at in range(1, len(text)) if unicodedata.category(text[at])[0] not in "MC"] + [len(text)]
    widths = accumulate(fonts.shape(text[start:cut]).width for start, cut in zip([0, *cuts], cuts, strict=False))
    fitting = [cut for cut, width in zip(cuts, widths, strict=True) if width <= room]
    while fitting and fonts.shape(text[: fitting[-1]]).width > room:
        fitting.pop()
    between_words = [
        cut for cut in fitting if not text[cut - 1 : cut + 1].isascii() and text[cut : cut + 1] not in _NEVER_FIRST
    ]
    return text[: (between_words or fitting or [cuts[0] if at_least_one else 0])[-1]]


def _reorder(line: list[SetWord], width: float, from_the_right: bool, fonts: Fonts) -> None:
    """Unicode's bidirectional algorithm, rule L2, over the stretches of the words and the spaces between them."""
    levels = iter(_levels(" ".join(word.text for word in line) + " ", from_the_right))
    pieces: list[tuple[int, SetWord | None, str]] = []
    for word in line:
        for level, run in groupby(zip(word.text, levels, strict=False), lambda each: each[1]):
            pieces.append((level, word, "".join(character for character, _ in run)))
        pieces.append((next(levels), None, " "))
        word.pieces, word.left, word.right = [], width, 0
    pieces.pop()
    for lowest in range(max(level for level, _, _ in pieces), 0, -1):
        runs = [(turned, list(run)) for turned, run in groupby(pieces, lambda piece: piece[0] >= lowest)]  # noqa: B023
        pieces = [piece for turned, run in runs for piece in (reversed(run) if turned else run)]
    shapes = [fonts.shape(text, level % 2 == 1) for level, _, text in pieces]
    left = max(0, width - sum(each.width for each in shapes)) if from_the_right else 0
    for (_, owner, _), shaped in zip(pieces, shapes, strict=True):
        if owner:
            owner.pieces.append((left, shaped.operators))
            owner.left, owner.right = min(owner.left, left), left + shaped.width
        left += shaped.width


def _levels(text: str, from_the_right: bool) -> list[int]:
    """One for each character. The library would leave out joiners, and knows no character newer than Python."""
    known = "".join("\u0300" if unicodedata.bidirectional(c) in ("BN", "") else c for c in text)
    storage = bidi.get_empty_storage()
    storage["base_level"], storage["base_dir"] = (1, "R") if from_the_right else (0, "L")
    bidi.get_embedding_levels(known, storage)
    bidi.explicit_embed_and_overrides(storage)
    bidi.resolve_weak_types(storage)
    bidi.resolve_neutral_types(storage, False)
    bidi.resolve_implicit_levels(storage, False)
    return [each["level"] for each in storage["chars"]]
