"""A value that is struck, cut, punched, stamped or set in small figures is read rightly or shown to a person."""

from itertools import product

import pymupdf
import pytest

from tests.documents.pages import Paper
from tests.documents.test_every_mark import added, doubts, is_shown, read


def with_value(value, **style):
    return Paper().write(40, 170, "Ferritin").write(200, 170, value, **style)


def end_of(value):
    return 200 + pymupdf.get_text_length(value, fontsize=12)


@pytest.mark.parametrize("value", ["439", "52.2 mg", "125/60", "not", "signed"])
@pytest.mark.parametrize(("rise", "colour"), [(0, 0), (2, (0.9, 0.2, 0.2)), (9, (0.1, 0.1, 0.7))])
def test_a_fine_stroke_through_a_word_is_a_doubt(desk_with_models, value, rise, colour):
    stroke = (195, 166 + rise / 2), (end_of(value) + 5, 166 - rise / 2)
    page = read(desk_with_models, with_value(value).stroke(stroke, 0.7, colour).colour_scan())
    assert is_shown(page, (200 + end_of(value)) / 2, 166)


@pytest.mark.parametrize("lost", [4, 7, 10, 14])
def test_a_value_that_the_scans_edge_cuts_is_a_doubt(desk_with_models, lost):
    image = Paper().write(40, 170, "Balance").write(340, 170, "$487.22").scan()
    edge = round((340 + pymupdf.get_text_length("$487.22", fontsize=12) - lost) * 200 / 72)
    page = read(desk_with_models, image.crop((0, 0, edge, image.height)))
    assert is_shown(page, 350, 166)


@pytest.mark.parametrize("x", [197, end_of("140/60") + 3])
def test_a_hole_that_is_punched_into_a_value_is_a_doubt(desk_with_models, x):
    paper = with_value("140/60")
    paper.page.draw_circle((x, 166), 8.5, fill=0, color=None)
    assert is_shown(read(desk_with_models, paper.scan()), x, 166)


def test_a_stamp_on_a_value_is_no_logo(desk_with_models):
    paper = with_value("120/62", fontname="hebo")
    paper.write(190, 176, "PAID", 22, fontname="hebo", color=(0.2, 0.2, 0.7), fill_opacity=0.7)
    assert is_shown(read(desk_with_models, paper.colour_scan()), 215, 166)


@pytest.mark.parametrize("font", ["helv", "hebo", "tiro"])
def test_an_exponent_stays_one(desk_with_models, font):
    paper = with_value("8\xd710", fontname=font)
    paper.write(200 + pymupdf.Font(font).text_length("8\xd710", 12), 165.7, "6", 7.8, fontname=font)
    assert added(read(desk_with_models, paper.scan())).endswith("10⁶")


@pytest.mark.parametrize("value", ["2¼", "1¾", "¾", "1½"])
@pytest.mark.parametrize("font", ["helv", "hebo"])
def test_a_fraction_is_not_taken_for_other_figures(desk_with_models, font, value):
    page = read(desk_with_models, with_value(f"{value} tab", fontname=font).scan())
    assert value in added(page).split() or is_shown(page, 205, 166), added(page)


@pytest.mark.parametrize("arrow", "↑↓")
def test_an_arrow_is_no_figure(desk_with_models, arrow):
    paper = Paper().write_any_script(160, f"Ferritin 460 {arrow}")
    assert added(read(desk_with_models, paper.scan())).replace(" ", "") == f"Ferritin460{arrow}"


@pytest.mark.parametrize("value", ["5%", "10 mg", "2014", "100", "A11"])
def test_an_ordinary_value_stops_no_job(desk_with_models, value):
    page = read(desk_with_models, with_value(value).scan())
    assert (added(page), doubts(page)) == (f"Ferritin {value}", [])


@pytest.mark.parametrize("colour", [0, 0.65])
def test_a_ring_round_an_answer_is_shown_to_a_person(desk_with_models, colour):
    paper = Paper().write(40, 170, "Can ride:").write(200, 170, "Yes").write(280, 170, "No")
    paper.page.draw_oval((194, 157, 227, 175), width=0.8, color=colour)
    assert is_shown(read(desk_with_models, paper.scan()), 210, 166)


def test_a_box_that_is_inked_in_with_red_is_shown_to_a_person(desk_with_models):
    paper = Paper().box(200, 170, "Yes", side=11).box(280, 170, "No", side=11)
    paper.page.draw_rect((280, 159, 291, 170), fill=(0.7, 0.1, 0.1), color=(0.7, 0.1, 0.1))
    assert is_shown(read(desk_with_models, paper.colour_scan()), 285, 165)


@pytest.mark.parametrize("font", ["helv", "tiro"])
def test_leader_dots_change_no_amount(desk_with_models, font):
    paper, face, lines = (
        Paper(),
        pymupdf.Font(font),
        {"School meals": "$87.18", "Dress code": "26", "Grading": "$13.80"},
    )
    for row, (label, amount) in enumerate(lines.items()):
        y, start, end = 170 + 20 * row, 43 + face.text_length(label, 12), 360 - face.text_length(amount, 12)
        dots = "." * int((end - 3 - start) / face.text_length(".", 12))
        paper.write(40, y, label, fontname=font).write(start, y, dots, fontname=font).write(
            end, y, amount, fontname=font
        )
    page = read(desk_with_models, paper.scan())
    assert (added(page), doubts(page)) == (" ".join(map(" ".join, lines.items())), [])


@pytest.mark.parametrize(
    ("value", "font"),
    [
        *product(["INC0024224", "RIVERSIDE SD", "B-"], ["helv", "tiro", "cour"]),
        *product(["Algebra I"], ["helv", "tiro"]),
    ],
)
def test_capitals_stay_capitals(desk_with_models, font, value):
    page = read(desk_with_models, with_value(value, fontname=font).scan())
    assert added(page) == f"Ferritin {value}" or is_shown(page, 215, 166), added(page)
