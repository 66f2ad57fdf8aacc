"""The fields that a fillable PDF declares."""

from collections.abc import Iterator
from dataclasses import dataclass

import pymupdf
from pymupdf import mupdf

from paperseal.core.forms.definition import MAX_FIELDS, Area, BadForm, FormField
from paperseal.core.pages import FieldKind
from paperseal.documents.geometry import area, fractions
from paperseal.documents.pdf.drawing import widgets_of

_KINDS: dict[int, FieldKind] = {
    mupdf.PDF_WIDGET_TYPE_TEXT: "text",
    mupdf.PDF_WIDGET_TYPE_COMBOBOX: "text",
    mupdf.PDF_WIDGET_TYPE_LISTBOX: "text",
    mupdf.PDF_WIDGET_TYPE_CHECKBOX: "box",
    mupdf.PDF_WIDGET_TYPE_RADIOBUTTON: "box",
    mupdf.PDF_WIDGET_TYPE_SIGNATURE: "signature",
}
_LONGEST_NAME = 300


@dataclass(frozen=True)
class _Widget:
    name: str
    kind: FieldKind
    area: Area
    entries: mupdf.PdfObj


def fields_of(document: pymupdf.Document) -> list[FormField]:
    """In reading order. Raises BadForm for a copy that has been filled in."""
    widgets = [widget for page in document.pages() for widget in _widgets(page)]
    texts = [mupdf.pdf_field_value(widget.entries).strip() for widget in widgets if widget.kind == "text"]
    # A blank may have a prompt or a zero in many fields, but not a different one in each.
    if len(set(filter(None, texts))) >= max(3, len(texts) / 2):
        raise BadForm("Most of this PDF's fields are filled in already. Register the form from an empty copy.")
    by_name: dict[str, list[_Widget]] = {}
    for widget in sorted(widgets, key=lambda each: (each.area.page, round(each.area.box[3] * 80), each.area.box[0])):
        by_name.setdefault(widget.name, []).append(widget)
    if len(by_name) > MAX_FIELDS:
        raise BadForm(f"This PDF has {len(by_name):,} fields, and a form may have {MAX_FIELDS:,}.")
    return [_field(shared) for shared in by_name.values()]


def empty_fields(page: pymupdf.Page) -> None:
    """Leaves of the page's fields what paper would show of them: their frames."""
    for widget in widgets_of(page):
        entries, flags = widget.pdf_annot_obj(), mupdf.pdf_annot_flags(widget)
        kind = _KINDS.get(mupdf.pdf_widget_type(widget))
        if not flags & mupdf.PDF_ANNOT_IS_PRINT:
            mupdf.pdf_dict_puts(entries, "F", mupdf.pdf_new_int(flags | mupdf.PDF_ANNOT_IS_HIDDEN))
        elif kind == "box":
            mupdf.pdf_dict_puts(entries, "AS", mupdf.pdf_new_name("Off"))
        elif kind == "text" and mupdf.pdf_field_value(entries):
            mupdf.pdf_dict_puts(entries, "V", mupdf.pdf_new_text_string(""))
            mupdf.pdf_annot_request_resynthesis(widget)
            mupdf.pdf_update_annot(widget)


def _widgets(page: pymupdf.Page) -> Iterator[_Widget]:
    for widget in widgets_of(page):
        entries, rect = widget.pdf_annot_obj(), mupdf.pdf_bound_annot(widget)
        box = fractions((rect.x0, rect.y0, rect.x1, rect.y1), page.rect.width, page.rect.height)
        kind, name = _KINDS.get(mupdf.pdf_widget_type(widget)), _text(mupdf.pdf_load_field_name2(entries))
        if len(name) > _LONGEST_NAME:
            raise BadForm(f"A field on page {page.number + 1} has a name of over {_LONGEST_NAME} characters.")
        if kind and name and area(box) and not mupdf.pdf_annot_flags(widget) & mupdf.PDF_ANNOT_IS_HIDDEN:
            yield _Widget(name, kind, Area(page=page.number, box=box), entries)


def _field(shared: list[_Widget]) -> FormField:
    """From the widgets of one name. Boxes that all have one export value are one box, repeated."""
    first = shared[0]
    shared = [widget for widget in shared if widget.kind == first.kind]
    kind, areas = first.kind, [widget.area for widget in shared]
    if kind == "box" and len(set(options := [_export_value(widget.entries) for widget in shared])) > 1:
        kind = "choice"
        areas = [each.model_copy(update={"option": option}) for each, option in zip(areas, options, strict=True)]
    flags = mupdf.pdf_field_flags(first.entries)
    is_typed = mupdf.pdf_field_type(first.entries) == mupdf.PDF_WIDGET_TYPE_TEXT
    cells = mupdf.pdf_to_int(mupdf.pdf_dict_gets_inheritable(first.entries, "MaxLen"))
    label = mupdf.pdf_to_text_string(mupdf.pdf_dict_gets_inheritable(first.entries, "TU"))
    return FormField(
        name=first.name,
        pdf_name=first.name,
        kind=kind,
        areas=tuple(areas),
        label=" ".join(_text(label).split())[:_LONGEST_NAME],
        comb=cells if is_typed and flags & mupdf.PDF_TX_FIELD_IS_COMB and cells > 0 else None,
        multiline=bool(is_typed and flags & mupdf.PDF_TX_FIELD_IS_MULTILINE),
        required=bool(flags & mupdf.PDF_FIELD_IS_REQUIRED),
    )


def _export_value(button: mupdf.PdfObj) -> str:
    """The name of its ticked look. If the field lists its options, that name is a place in the list."""
    looks = mupdf.pdf_dict_getp(button, "AP/N")
    count = 0 if mupdf.pdf_is_stream(looks) else mupdf.pdf_dict_len(looks)
    names = (mupdf.pdf_to_name(mupdf.pdf_dict_get_key(looks, at)) for at in range(count))
    state = next((name for name in names if name != "Off"), "Yes")
    options = mupdf.pdf_dict_gets_inheritable(button, "Opt")
    if state.isdecimal() and int(state) < mupdf.pdf_array_len(options):
        state = mupdf.pdf_array_get_text_string(options, int(state)) or state
    return _text(state)


def _text(raw: str) -> str:
    """MuPDF hands on bytes that are not UTF-8 as lone surrogates, which JSON cannot hold."""
    return raw.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
