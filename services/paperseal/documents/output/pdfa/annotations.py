"""Annotations must print, look the same in every viewer, and run nothing (6.3 to 6.5)."""

import pymupdf
from pymupdf import mupdf

from paperseal.documents.output.pdfa.drawing import Drawings
from paperseal.documents.output.pdfa.mending import MendedObjects, without
from paperseal.documents.pdf.objects import Dictionary, Ref, Value

_KINDS = """
/Text /Link /FreeText /Line /Square /Circle /Polygon /PolyLine /Highlight /Underline /Squiggly /StrikeOut /Stamp /Caret
/Ink /PrinterMark /Watermark /Redact
""".split()  # noqa: SIM905
_PRINT, _READ_ONLY = mupdf.PDF_ANNOT_IS_PRINT, mupdf.PDF_ANNOT_IS_READ_ONLY
_UNSEEN = mupdf.PDF_ANNOT_IS_INVISIBLE | mupdf.PDF_ANNOT_IS_HIDDEN | mupdf.PDF_ANNOT_IS_NO_VIEW
_PAGE_TURNS = ("/NextPage", "/PrevPage", "/FirstPage", "/LastPage")
_NO_LOOK = {"Type": "/XObject", "Subtype": "/Form", "BBox": [0, 0, 1, 1], "Resources": {}}


def give_looks(page: pymupdf.Page) -> None:
    """Stores an appearance for each annotation and field that leaves its look to the viewer."""
    low_level = mupdf.pdf_page_from_fz_page(page.this)
    for annotation, following in (
        (mupdf.pdf_first_annot(low_level), mupdf.pdf_next_annot),
        (mupdf.pdf_first_widget(low_level), mupdf.pdf_next_widget),
    ):
        while annotation.m_internal:
            entries = annotation.pdf_annot_obj()
            is_signature = mupdf.pdf_to_name(mupdf.pdf_dict_gets_inheritable(entries, "FT")) == "Sig"
            if not (is_signature or mupdf.pdf_dict_getp(entries, "AP/N").m_internal):
                mupdf.pdf_annot_request_resynthesis(annotation)
                mupdf.pdf_update_annot(annotation)
            annotation = following(annotation)


def mended_annotations(objects: MendedObjects, drawings: Drawings, page: Dictionary) -> dict[Ref, Dictionary]:
    """Those that are seen. A field, a sound, a film or an attached file stays as a stamp of how it looked."""
    mended = {}
    for listed in objects.array(page.get("Annots")):
        entries = objects.dictionary(listed)
        kind, flags = objects.get(entries.get("Subtype")), int(objects.number(entries.get("F")))
        if flags & _UNSEEN or kind == "/Popup" or len(objects.array(entries.get("Rect"))) != 4:
            continue
        look = _look(objects, entries)
        if kind in _KINDS:
            kept = without(entries, "AP", "AS", "A", "PA", "Popup", "RC") | with_harmless_action(objects, entries)
        elif look:
            kept = {key: entries[key] for key in ("Rect", "P", "Contents", "OC") if key in entries}
            kept, flags = kept | {"Type": "/Annot", "Subtype": "/Stamp"}, flags | _READ_ONLY
        else:
            continue
        if look or kind != "/Link":
            kept["AP"] = {"N": drawings.appearance(look or objects.add_stream(_NO_LOOK))}
        mended[listed] = kept | {"F": (flags | _PRINT) & ~mupdf.PDF_ANNOT_IS_TOGGLE_NO_VIEW & 0x3FF}
    return mended


def with_harmless_action(objects: MendedObjects, holder: Dictionary) -> Dictionary:
    """The /A of a link or bookmark, if it only leads somewhere."""
    action = without(objects.dictionary(holder.get("A")), "Next")
    kind = objects.get(action.get("S"))
    is_harmless = kind in ("/GoTo", "/GoToR", "/URI") or (kind == "/Named" and action.get("N") in _PAGE_TURNS)
    return {"A": action} if is_harmless else {}


def _look(objects: MendedObjects, annotation: Dictionary) -> Value:
    """The appearance of its present state."""
    look = objects.dictionary(annotation.get("AP")).get("N")
    if not objects.is_stream(look):
        look = objects.dictionary(look).get(str(objects.get(annotation.get("AS")))[1:])
    return look if objects.is_stream(look) else None
