"""What a page's comments and fields say, beyond the text that they draw."""

from dataclasses import dataclass, field

import pymupdf
from pymupdf import mupdf

from paperseal.core.pages import Word
from paperseal.documents.geometry import Box, area, fractions, holds_middle, overlap
from paperseal.documents.ocr.spelling import EMPTY_BOX, TICKED_BOX
from paperseal.documents.pdf.drawing import annotations_of, widgets_of
from paperseal.documents.sheet import joined

_UNSEEN = mupdf.PDF_ANNOT_IS_HIDDEN | mupdf.PDF_ANNOT_IS_NO_VIEW
_MARKS_OF_CHOICE = (mupdf.PDF_ANNOT_CIRCLE, mupdf.PDF_ANNOT_STRIKE_OUT)
_BUTTONS = (mupdf.PDF_WIDGET_TYPE_CHECKBOX, mupdf.PDF_WIDGET_TYPE_RADIOBUTTON)

# The height at which a note's words are set.
NOTE_POINTS = 3.0


@dataclass
class Annotated:
    # A word for each checkbox and radio button.
    boxes: list[Word] = field(default_factory=list)
    # Text that shows only on a click: comments, and values that are too long for their fields.
    notes: list[Word] = field(default_factory=list)
    fields: list[Box] = field(default_factory=list)
    # Fields that hold one value and show another, and words that someone has ringed or struck out.
    conflicts: list[Box] = field(default_factory=list)


def annotated(page: pymupdf.Page, drawn: list[Word]) -> Annotated:
    """`drawn` are the words that the page shows."""
    found = Annotated()
    for note in annotations_of(page):
        if mupdf.pdf_annot_type(note) not in (mupdf.PDF_ANNOT_FREE_TEXT, mupdf.PDF_ANNOT_POPUP) and _is_seen(note):
            found.notes = joined(found.notes, _in_small_lines(mupdf.pdf_annot_contents(note), note, page))
        if mupdf.pdf_annot_type(note) in _MARKS_OF_CHOICE and _is_seen(note):
            place = _place(note, page)
            if any(holds_middle(place, word.box) for word in drawn):
                found.conflicts.append(place)
    in_fields = [word for word in drawn if word.source == "field"]
    for widget in filter(_is_seen, widgets_of(page)):
        if not area(box := _place(widget, page)):
            continue
        found.fields.append(box)
        kind = mupdf.pdf_widget_type(widget)
        if kind in _BUTTONS:
            text = TICKED_BOX if _is_on(widget.pdf_annot_obj()) else EMPTY_BOX
            found.boxes.append(Word(text=text, box=box, confidence=100, line=len(found.boxes), source="field"))
        elif kind == mupdf.PDF_WIDGET_TYPE_TEXT and _shows_its_value_as_typed(widget.pdf_annot_obj()):
            value = mupdf.pdf_field_value(widget.pdf_annot_obj())
            within = [word for word in in_fields if overlap(word.box, box) > area(word.box) / 2]
            held, shown = _letters(value), _letters("".join(word.text for word in within))
            if not held or sorted(held) == sorted(shown) or held in shown:
                continue
            if shown and all(_letters(word.text) in held for word in within):
                found.notes = joined(found.notes, _in_small_lines(value, widget, page))
            else:
                found.conflicts.append(box)
    return found


def _is_seen(annotation: mupdf.PdfAnnot) -> bool:
    entries = annotation.pdf_annot_obj()
    document, layer = mupdf.pdf_get_bound_document(entries), mupdf.pdf_dict_gets(entries, "OC")
    in_hidden_layer = mupdf.ll_pdf_is_ocg_hidden(document.m_internal, None, "View", layer.m_internal)
    return not (mupdf.pdf_annot_flags(annotation) & _UNSEEN or in_hidden_layer)


def _is_on(button: mupdf.PdfObj) -> bool:
    """The state that it is drawn in, which is its value only where it names no state."""
    state = mupdf.pdf_to_name(mupdf.pdf_dict_gets(button, "AS"))
    looks = mupdf.pdf_dict_getp(button, "AP/N")
    state = state or mupdf.pdf_field_value(button)
    has_look = (
        not mupdf.pdf_is_dict(looks) or mupdf.pdf_is_stream(looks) or mupdf.pdf_dict_gets(looks, state).m_internal
    )
    return state not in ("", "Off") and bool(has_look)


def _shows_its_value_as_typed(widget: mupdf.PdfObj) -> bool:
    """Not so a password, or a field with a script that formats dates or amounts."""
    formatting = mupdf.pdf_dict_gets(mupdf.pdf_dict_gets_inheritable(widget, "AA"), "F")
    return not (formatting.m_internal or mupdf.pdf_field_flags(widget) & mupdf.PDF_TX_FIELD_IS_PASSWORD)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _place(annotation: mupdf.PdfAnnot, page: pymupdf.Page) -> Box:
    rect = mupdf.pdf_bound_annot(annotation)
    return fractions((rect.x0, rect.y0, rect.x1, rect.y1), page.rect.width, page.rect.height)


def _in_small_lines(note: str, annotation: mupdf.PdfAnnot, page: pymupdf.Page) -> list[Word]:
    """Sets a note's words at its annotation's place."""
    width, height = page.rect.width, page.rect.height
    texts = (note or "").encode("utf-8", "replace").decode().split()
    rows = [texts[start : start + 8] for start in range(0, len(texts), 8)]
    x, y, _, _ = _place(annotation, page)
    size = min(NOTE_POINTS, height / (1.5 * len(rows) + 1))
    words = []
    for line, row in enumerate(rows):
        step = min(size / 2, width / (len(" ".join(row)) + 1))
        left = max(0, min(x * width, width - step * len(" ".join(row))))
        top = max(0, min(y * height, height - 1.5 * size * len(rows))) + 1.5 * size * line
        for text in row:
            box = fractions((left, top, left + step * len(text), top + size), width, height)
            words.append(Word(text=text, box=box, confidence=100, line=line, source="field"))
            left += step * (len(text) + 1)
    return words
