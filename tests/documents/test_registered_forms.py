"""A copy is held against its blank: what was added is read, and the blank's words stand only where the paper agrees."""

import cv2
import numpy as np
import pymupdf
import pytest
from PIL import Image

from paperseal.core.forms.definition import FormDefinition
from paperseal.documents.form_shelf import write_shelf
from paperseal.documents.forms.blank import prepare
from paperseal.documents.forms.specimen import PLACES, VALUES, blank_form, filled_form
from paperseal.documents.specimens import as_scan, scan
from tests.documents.conftest import Desk
from tests.documents.pages import photographed
from tests.samples import bilevel, encode

FIRST_PAGE = {place.name: VALUES[place.name] for place in PLACES if place.page == 0}


@pytest.fixture(scope="module")
def read(readers, tmp_path_factory):
    blanks = {"plan": blank_form(), "health": blank_form(title="Health Care Record")}
    return reading_with(blanks, readers, tmp_path_factory.mktemp("shelf"))


@pytest.fixture(scope="module")
def read_boxed(readers, tmp_path_factory):
    blank = pymupdf.open(stream=blank_form())
    box_the_medication(blank[0])
    return reading_with({"plan": blank.tobytes()}, readers, tmp_path_factory.mktemp("shelf"))


def box_the_medication(page):
    page.draw_rect((150, 340, 540, 360), width=0.7)


def reading_with(blanks, readers, folder):
    desk, forms = Desk(readers["with models"], folder), []
    for name, data in blanks.items():
        blank = prepare(desk.save(data), folder / name, desk.reader, max_pixels=10**8)
        unused = dict.fromkeys(("blank_sha256", "template_sha256"), "0" * 64)
        form = FormDefinition(name=name, pages=blank.pages, fields=blank.fields, **unused)
        forms.append((form.version, form, (folder / name).read_bytes()))
    shelf = write_shelf(folder / "shelf", forms)
    return lambda document: desk.read(document, forms=shelf)[0].page


def first_page(change=lambda page: None):
    document = pymupdf.open(stream=filled_form(scanned=False))
    document.bake()
    document.select([0])
    change(document[0])
    return document


def picture():
    pixmap = first_page()[0].get_pixmap(dpi=200, colorspace="gray")
    return Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples)


def values(page):
    return {field.name: field.value for field in page.form.fields}


def doubted(page):
    return [field.name for field in page.form.fields if field.doubtful]


def reprint(page, old, new):
    (place,) = page.search_for(old)
    page.draw_rect(place, fill=1, color=None)
    page.insert_text((place.x0, place.y1 - 3.3), new, fontsize=11)


COPIES = {
    "scanned": lambda: filled_form(seed=3),
    "filled in on a computer": lambda: filled_form(scanned=False),
    "faxed": lambda: encode(bilevel(picture().rotate(1, Image.Resampling.BICUBIC, fillcolor=255)), dpi=(200, 200)),
    "upside down": lambda: encode(picture().rotate(180), dpi=(200, 200)),
    "photographed": lambda: encode(photographed(picture())[0], "JPEG"),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_known_and_gives_its_values(read, kind):
    page = read(COPIES[kind]())
    assert (page.form.name, page.form.page, values(page), doubted(page)) == ("plan", 0, FIRST_PAGE, [])
    assert "within 30 days" in page.text


@pytest.mark.parametrize(
    "make",
    [lambda: scan(1, seed=1), lambda: as_scan(pymupdf.open(stream=blank_form(edition="Revised 01/2019")), seed=1)],
)
def test_another_page_or_another_revision_is_read_as_any_other(read, make):
    page = read(make())
    assert page.form is None and len(page.words) > 20


@pytest.mark.parametrize("dash", ["-", "--"])
def test_a_dash_in_a_field_is_shown_to_a_person_and_not_taken_for_dust(read, dash):
    page = read(filled_form(VALUES | {"medication": dash}, seed=4))
    assert (values(page)["medication"], doubted(page)) == (dash, ["medication"])


@pytest.mark.parametrize("value", ["- 12.50", "N/A"])
def test_a_value_keeps_a_sign_that_stands_apart(read, value):
    def write(page):
        page.insert_text((156, 355), value, fontsize=11)

    page = read(as_scan(first_page(write), seed=2))
    assert (values(page)["medication"], doubted(page)) == (value, [])


def medication(read, x, y, value, **style):
    page = read(as_scan(first_page(lambda page: page.insert_text((x, y), value, fontsize=11, **style)), seed=2))
    return values(page)["medication"], doubted(page)


@pytest.mark.parametrize("place", [*((508 + 3 * step, 355) for step in range(8)), (200, 344), (200, 364)])
def test_a_value_that_runs_through_its_fields_line_is_a_doubt(read_boxed, place):
    document = first_page(box_the_medication)
    document[0].insert_text(place, "6731620", fontsize=11)
    assert doubted(read_boxed(as_scan(document, seed=2))) == ["medication"]


@pytest.mark.parametrize("value", ["534.30", "EpiPen 0.3 mg"])
@pytest.mark.parametrize("y", [359, 359.5, 360])
def test_a_value_that_stands_on_its_fields_line_keeps_its_point(read, y, value):
    assert medication(read, 200, y, value)[0] == value


@pytest.mark.parametrize("font", ["helv", "cour"])
def test_a_value_keeps_a_leading_point(read, font):
    assert medication(read, 200, 355, ".33", fontname=font)[0] == ".33"


@pytest.mark.parametrize("scanned", [True, False])
def test_writing_on_the_line_of_an_empty_field_is_a_doubt_about_it(read, scanned):
    document = first_page(lambda page: page.insert_text((20, 355), "None", fontsize=11))
    assert doubted(read(as_scan(document, seed=2) if scanned else document)) == ["medication"]


def test_a_copy_is_known_although_the_first_perspective_swings_wide(read, monkeypatch):
    find, swing = cv2.findHomography, np.array([(1, 0, 0), (0, 1, 0), (0, 1e-4, 1)])

    def swinging(known, found, method, *more, **options):
        perspective, agree = find(known, found, method, *more, **options)
        return (perspective @ swing, agree) if method == cv2.USAC_PROSAC else (perspective, agree)

    monkeypatch.setattr(cv2, "findHomography", swinging)
    assert values(read(filled_form(seed=3))) == FIRST_PAGE


def test_a_small_tick_on_the_corner_of_its_box_is_shown_to_a_person(read):
    page = read(
        as_scan(first_page(lambda page: page.insert_text((238, 303), "3", fontname="zadb", fontsize=9)), seed=2)
    )
    assert doubted(page) == ["quiet_room"]


def test_a_hole_that_is_punched_into_a_value_is_a_doubt(read):
    def change(page):
        page.insert_text((200, 355), "8.3 mg", fontsize=11)
        page.draw_circle((198, 351), 8.5, fill=0, color=None)

    assert "medication" in doubted(read(as_scan(first_page(change), seed=2)))


@pytest.mark.parametrize(("above_foot", "colour"), [(6, 0.5), (1.5, 0)])
def test_print_that_is_pencilled_through_or_underlined_is_a_doubt(read, above_foot, colour):
    def change(page):
        (place,) = page.search_for("gets a copy")
        y = place.y1 - above_foot
        page.draw_line((place.x0 - 1, y), (place.x1 + 1, y), width=0.8, color=colour)

    page = read(as_scan(first_page(change), seed=2))
    assert [word for word in page.words if word.doubtful and 0.48 < word.box[1] < 0.52]


def test_a_tick_after_the_label_of_an_empty_box_is_a_doubt_about_it(read):
    page = read(as_scan(first_page(lambda page: page.draw_polyline([(332, 306), (335, 310), (341, 300)])), seed=2))
    assert "quiet_room" in doubted(page)


def test_a_ring_round_a_box_is_shown_to_a_person(read):
    page = read(as_scan(first_page(lambda page: page.draw_circle((246, 306), 11.5, width=1)), seed=2))
    assert doubted(page) == ["quiet_room"]


def test_forms_that_differ_in_their_titles_alone_are_told_apart(read):
    assert read(as_scan(pymupdf.open(stream=blank_form(title="Health Care Record")), seed=1)).form.name == "health"


def test_changed_print_and_a_note_in_the_margin_are_read(read):
    def change(page):
        reprint(page, "30", "90")
        page.insert_text((90, 520), "Allergy: penicillin", fontsize=13)

    page = read(as_scan(first_page(change), seed=2))
    assert "within 90 days" in page.text and "Allergy: penicillin" in page.text and values(page) == FIRST_PAGE


@pytest.mark.parametrize("how", ["struck", "covered"])
def test_print_that_is_struck_out_or_covered_never_goes_out_as_the_blanks(read, how):
    def change(page):
        (place,) = page.search_for("gets a copy of this page")
        if how == "covered":
            page.draw_rect(place, fill=1, color=None)
        else:
            page.draw_line((place.x0, place.y1 - 6), (place.x1, place.y1 - 7), width=1.2)

    page = read(as_scan(first_page(change), seed=2))
    assert page.unread_regions or any(word.doubtful for word in page.words)
    assert "gets a copy" not in " ".join(word.text for word in page.words if not word.doubtful)


def test_a_struck_value_and_a_scribbled_box_are_doubts(read):
    def change(page):
        page.draw_line((150, 135), (235, 134), width=1.2)
        page.draw_polyline([(71 + 14 * (step % 2), 299 + step) for step in range(14)], width=1)

    assert doubted(read(as_scan(first_page(change), seed=2))) == ["student_name", "extra_time"]


@pytest.mark.parametrize("scanned", [True, False])
def test_writing_just_under_an_empty_field_is_a_doubt_about_it(read, scanned):
    document = first_page(lambda page: page.insert_text((160, 374), "Penicillin", fontsize=11))
    page = read(as_scan(document, seed=2) if scanned else document)
    assert "Penicillin" in page.text and doubted(page) == ["medication"]


def test_nothing_is_read_into_a_sentence_that_was_whited_out(read):
    page = read(as_scan(first_page(lambda page: page.draw_rect((60, 386, 560, 406), fill=1, color=None)), seed=2))
    assert page.unread_regions and not [word for word in page.words if 0.48 < word.box[1] < 0.52]


@pytest.mark.parametrize(("seed", "radius"), [(2, 0.7), (3, 0.9), (4, 1.1)])
def test_a_point_that_is_added_to_a_printed_number_is_a_doubt(read, seed, radius):
    def change(page):
        (place,) = page.search_for("30")
        page.draw_circle(((place.x0 + place.x1) / 2, place.y1 - 3.2), radius, fill=0, color=None)

    page = read(as_scan(first_page(change), seed=seed))
    assert [word.text for word in page.words if word.doubtful] in (["30"], ["3.0"])
