"""Gives a page that has been read its fields. Each value is made of the page's own words, which carry its name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from paperseal.core.forms.definition import FormField
from paperseal.core.pages import FieldReading, FormPage, Page, Word
from paperseal.documents.forms.catalogue import Registered
from paperseal.documents.forms.filling import Finding, is_unseen, words_in
from paperseal.documents.geometry import overlap, union
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX
from paperseal.documents.reading.claims import TICKS

# Each area of one field, with the words in it.
Areas = list[tuple[Finding, list[Word]]]


@dataclass(frozen=True)
class _Value:
    value: str | bool
    # The words that it is made of, and for each the words of the page that it stands for.
    words: list[tuple[Word, list[Word]]]
    doubtful: bool = False


def with_fields(page: Page, known: Registered, findings: Sequence[Finding], is_added: Callable[[Word], bool]) -> Page:
    """`is_added` says of a word that has no field yet whether it may be a value, and is not the blank's own."""
    readings, new = [], []
    changed: dict[int, Word | None] = {}
    for _, group in groupby(zip(findings, words_in(page, findings, is_added), strict=True), lambda each: each[0].field):
        areas = list(group)
        field = areas[0][0].field
        value = (
            _text(areas, page)
            if field.kind == "text"
            else _signature(areas)
            if field.kind == "signature"
            else _ticks(areas)
        )
        readings.append(_reading(field, areas, value, page))
        changed |= {id(word): word.model_copy(update={"field": None}) for _, words in areas for word in words}
        for word, old in value.words:
            word = word.model_copy(update={"field": field.name})
            changed |= {id(each): None if each is not old[0] else word for each in old}
            new += [] if old else [word]
    words = [kept for word in page.words if (kept := changed.get(id(word), word))]
    for word in new:
        _insert(word, words)
    form = FormPage(name=known.form.name, version=known.version, page=known.page, fields=tuple(readings))
    return page.model_copy(update={"words": tuple(words), "form": form})


def _reading(field: FormField, areas: Areas, value: _Value, page: Page) -> FieldReading:
    words, findings = [word for word, _ in value.words], [finding for finding, _ in areas]
    is_weak = any(word.doubtful for word in words)
    has_unread = any(overlap(finding.box, box) for finding in findings for box in page.unread_regions)
    doubtful = value.doubtful or is_weak or has_unread or any(finding.doubtful for finding in findings)
    other = _joined(field, [word.alternative or word.text for word in words])
    shown = findings if field.kind == "choice" else [next((each for each, held in areas if held), findings[0])]
    return FieldReading(
        name=field.name,
        kind=field.kind,
        value=value.value,
        confidence=min([50 if doubtful and not is_weak else 100, *(word.confidence for word in words)]),
        doubtful=doubtful,
        source="field" if page.engine is None or any(word.source != "ocr" for word in words) else "ocr",
        box=union([*(finding.span for finding in shown), *(word.box for word in words)]),
        options={finding.option: finding.box for finding in findings if finding.option is not None},
        alternative=other if doubtful and field.kind == "text" and other != value.value else None,
    )


def _text(areas: Areas, page: Page) -> _Value:
    """A field that the page repeats has the value of the first area that is filled in."""
    field = areas[0][0].field
    filled = [[word for word in words if is_unseen(word, page)] or words for _, words in areas if words]
    texts = [_joined(field, [word.text for word in words]) for words in filled]
    is_unread = any(finding.has_ink and not words for finding, words in areas)
    words = [(word, [word]) for word in (filled[0] if filled else [])]
    return _Value(texts[0] if texts else "", words, is_unread or len(set(texts)) > 1)


def _joined(field: FormField, texts: list[str]) -> str:
    return ("" if field.comb else " ").join(text.strip("_") for text in texts)


def _signature(areas: Areas) -> _Value:
    signed = [finding.has_ink or bool(words) for finding, words in areas]
    return _Value(
        all(signed), [], any(signed) != all(signed) or any(word.doubtful for _, words in areas for word in words)
    )


def _ticks(areas: Areas) -> _Value:
    words = [(_box_word(finding, inside), inside) for finding, inside in areas]
    ticked = [finding.option for (finding, _), (word, _) in zip(areas, words, strict=True) if word.text == TICKED_BOX]
    if areas[0][0].field.kind == "box":
        return _Value(bool(ticked), words, 0 < len(ticked) < len(words))
    return _Value(next(iter(ticked), None) or "", words, len(set(ticked)) > 1)


def _box_word(finding: Finding, inside: list[Word]) -> Word:
    """One word for all that is in a box."""
    signs = [word for word in inside if word.text in (EMPTY_BOX, TICKED_BOX)]
    marks = [word.text.strip("_") for word in inside if word not in signs]
    if len(signs) == 1 and not marks:
        return signs[0]
    is_only_ink = finding.has_ink and not inside
    ticked = is_only_ink or any(word.text != EMPTY_BOX for word in inside)
    doubtful = is_only_ink or not TICKS.issuperset(marks) or any(word.doubtful for word in inside)
    return Word(
        text=TICKED_BOX if ticked else EMPTY_BOX,
        box=finding.box,
        confidence=50 if doubtful else 100,
        line=inside[0].line if inside else 0,
        source="ocr",
        doubtful=doubtful,
    )


def _insert(word: Word, words: list[Word]) -> None:
    """Into the line of the word that is nearest."""
    x, y = (word.box[0] + word.box[2]) / 2, (word.box[1] + word.box[3]) / 2

    def distance(at: int) -> float:
        left, top, right, bottom = words[at].box
        return max(left - x, x - right, 0) + 8 * max(top - y, y - bottom, 0)

    at = min(range(len(words)), key=distance)
    words.insert(at + (words[at].box[2] < x), word.model_copy(update={"line": words[at].line}))
