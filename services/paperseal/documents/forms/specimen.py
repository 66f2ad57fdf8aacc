"""A two-page form with invented data, blank and filled in, for a first run, for tests and for load tests."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pymupdf

from paperseal.core.pages import FieldKind
from paperseal.documents.specimens import as_scan

Values = Mapping[str, str | bool]

VALUES: Values = {
    "student_name": "Maya Okonkwo",
    "student_id": "0048213",
    "date_of_birth": "03/17/2014",
    "school": "Heron Bay Middle School",
    "extra_time": True,
    "quiet_room": False,
    "large_print": True,
    "medication": "",
    "consent": "Yes",
    "parent_name": "Celia Okonkwo",
    "parent_signature": True,
    "date_signed": "09/21/2026",
}
EDITION = "Revised 08/2026"


class Place(NamedTuple):
    name: str
    kind: FieldKind
    label: str
    page: int
    # In points.
    box: tuple[float, float, float, float]
    comb: int = 0
    option: str = "Yes"


PLACES = (
    Place("student_name", "text", "Student name", 0, (150, 124, 340, 144)),
    Place("student_id", "text", "Student ID", 0, (414, 124, 540, 144), comb=7),
    Place("date_of_birth", "text", "Date of birth", 0, (150, 160, 270, 180)),
    Place("school", "text", "School", 0, (330, 160, 540, 180)),
    Place("extra_time", "box", "Extra time in tests", 0, (72, 300, 84, 312)),
    Place("quiet_room", "box", "A quiet room", 0, (240, 300, 252, 312)),
    Place("large_print", "box", "Large print", 0, (400, 300, 412, 312)),
    Place("medication", "text", "Medication", 0, (150, 340, 540, 360)),
    Place("consent", "choice", "I consent", 1, (72, 200, 84, 212)),
    Place("consent", "choice", "I do not consent", 1, (240, 200, 252, 212), option="No"),
    Place("parent_name", "text", "Parent name", 1, (150, 240, 400, 260)),
    Place("parent_signature", "signature", "Signature", 1, (150, 280, 360, 312)),
    Place("date_signed", "text", "Date", 1, (420, 292, 540, 312)),
)
_HEADINGS = ("About the student", "Consent of a parent or guardian")
_PARAGRAPHS = (
    (0, 216, "The school has looked at reports from teachers and from the family. It finds that the"),
    (0, 232, "student needs the supports below to take part in lessons and tests like any other."),
    (0, 284, "Tick all that apply."),
    (0, 400, "Each teacher gets a copy of this page, and tells the office within 30 days what was tried."),
    (1, 140, "I have been told of my rights. I understand that this plan is reviewed once a year, that I"),
    (1, 156, "may ask for a meeting at any time, and that the school may share it with staff who work"),
    (1, 172, "with my child. I can withdraw my consent in writing."),
)


def blank_form(*, fillable: bool = True, title: str = "Student Support Plan", edition: str = EDITION) -> bytes:
    with _printed(title, edition) as document:
        if fillable:
            _add_fields(document, {}, PLACES)
        return _saved(document)


def filled_form(values: Values = VALUES, *, scanned: bool = True, seed: int = 0) -> bytes:
    """A scan of a typed copy, or else the fillable PDF with its fields still live. A field not named stays empty."""
    with _printed("Student Support Plan", EDITION) as document:
        # A viewer draws a flag on a signature's field, which paper does not have.
        _add_fields(document, values, [place for place in PLACES if not (scanned and place.kind == "signature")])
        for place in PLACES:
            if place.kind == "signature" and values.get(place.name):
                _sign(document[place.page], place, random.Random(seed))
        return as_scan(document, seed=seed) if scanned else _saved(document)


def _saved(document: pymupdf.Document) -> bytes:
    return bytes(document.tobytes(deflate=True, no_new_id=True))


def _printed(title: str, edition: str) -> pymupdf.Document:
    document = pymupdf.open()
    for number, heading in enumerate(_HEADINGS):
        shape = document.new_page(width=612, height=792).new_shape()
        shape.insert_text((72, 76), title, fontname="hebo", fontsize=18)
        shape.insert_text((72, 106), heading, fontname="hebo", fontsize=12)
        shape.insert_text((72, 740), f"Sample with invented data. {edition}. Page {number + 1} of 2", fontsize=9)
        for page, baseline, line in _PARAGRAPHS:
            if page == number:
                shape.insert_text((72, baseline), line, fontsize=11)
        for place in PLACES:
            if place.page == number:
                _print_place(shape, place)
        shape.finish(width=0.7, closePath=False)
        shape.commit()
    return document


def _print_place(shape: pymupdf.Shape, place: Place) -> None:
    left, top, right, bottom = place.box
    if place.kind in ("box", "choice"):
        shape.draw_rect(place.box)
        shape.insert_text((right + 7, bottom - 2), place.label, fontsize=11)
        return
    label = f"{place.label}:"
    shape.insert_text((left - 6 - pymupdf.get_text_length(label, fontsize=11), bottom - 5), label, fontsize=11)
    shape.draw_line((left, bottom), (right, bottom))
    for cell in range(place.comb):
        width = (right - left) / place.comb
        shape.draw_rect((left + cell * width, top, left + (cell + 1) * width, bottom))


def _add_fields(document: pymupdf.Document, values: Values, places: Sequence[Place]) -> None:
    kinds = {"text": pymupdf.mupdf.PDF_WIDGET_TYPE_TEXT, "signature": pymupdf.mupdf.PDF_WIDGET_TYPE_SIGNATURE}
    for place in places:
        page, widget, value = document[place.page], pymupdf.Widget(), values.get(place.name, "")
        widget.field_name, widget.field_label, widget.rect = place.name, place.label, pymupdf.Rect(place.box)
        widget.field_type = kinds.get(place.kind, pymupdf.mupdf.PDF_WIDGET_TYPE_CHECKBOX)
        if place.kind == "text":
            widget.field_value, widget.text_font, widget.text_fontsize = value, "TiRo", 12
            widget.text_maxlen, widget.field_flags = place.comb, pymupdf.PDF_TX_FIELD_IS_COMB if place.comb else 0
        xref = page.add_widget(widget).xref
        if place.kind in ("box", "choice"):
            looks = f"/{place.option} {_look(document, '2 2 m 10 10 l 2 10 m 10 2 l S')}/Off {_look(document, 'n')}"
            document.xref_set_key(xref, "AP", f"<</N<<{looks}>>>>")
            for key in ("AS", "V"):
                document.xref_set_key(xref, key, f"/{place.option}" if value in (True, place.option) else "/Off")
        elif place.kind == "signature":
            document.xref_set_key(xref, "AP", f"<</N {_look(document, 'n')}>>")


def _look(document: pymupdf.Document, drawing: str) -> str:
    xref = document.get_new_xref()
    document.update_object(xref, "<</Type/XObject/Subtype/Form/BBox[0 0 12 12]>>")
    document.update_stream(xref, drawing.encode())
    return f"{xref} 0 R"


def _sign(page: pymupdf.Page, place: Place, chance: random.Random) -> None:
    left, _, _, bottom = place.box
    loops, drift = chance.uniform(0.45, 0.6), chance.uniform(0, 6)
    points = [
        (
            left + 20 + 1.1 * step + 7 * math.cos(loops * step),
            bottom - 13 + (7 + 4 * math.sin(drift + step / 7)) * math.sin(loops * step),
        )
        for step in range(100)
    ]
    page.draw_polyline(points, width=1)
