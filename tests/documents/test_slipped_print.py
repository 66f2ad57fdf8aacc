"""A value that was printed a little out of place is read rightly or shown to a person."""

import pymupdf
import pytest

from tests.documents.pages import Paper
from tests.documents.test_every_mark import added, doubts, read


def assert_right_or_shown(page, value):
    assert value in added(page).split() or doubts(page), added(page)


@pytest.mark.parametrize("drop", [2, 3, 4, 5, 6, 7])
def test_a_rule_through_a_number_gives_it_no_minus(desk_with_models, drop):
    paper = Paper().field(170, "Balance:").write(170, 172 + drop, "97182")
    assert_right_or_shown(read(desk_with_models, paper.scan()), "97182")


@pytest.mark.parametrize("shift", range(0, 30, 3))
def test_a_date_that_runs_through_a_wall_loses_no_figure(desk_with_models, shift):
    paper = Paper().write(40, 170, "Born:").write(200 + shift, 170, "06/17/2011", 11)
    paper.page.draw_rect((100, 153, 236, 177), width=0.7)
    assert_right_or_shown(read(desk_with_models, paper.scan()), "06/17/2011")


@pytest.mark.parametrize("over", [5, 8, 11])
def test_an_amount_that_begins_on_its_label_is_doubtful(desk_with_models, over):
    end = 40 + pymupdf.get_text_length("Lunch balance:", fontsize=12)
    paper = Paper().write(40, 170, "Lunch balance:").write(end - over, 170, "425.63", fontname="cour")
    assert doubts(read(desk_with_models, paper.scan()))


@pytest.mark.parametrize("font", ["helv", "tiro", "cour"])
def test_a_leading_point_on_a_rule_is_not_lost(desk_with_models, font):
    paper = Paper().field(170, "Dose:").write(170, 171.6, ".25", fontname=font)
    assert_right_or_shown(read(desk_with_models, paper.scan()), ".25")


@pytest.mark.parametrize("value", ["91619", "624.96", "44480", "12 34", "2014. 43"])
@pytest.mark.parametrize("font", ["helv", "cour"])
def test_figures_after_a_label_keep_their_own_spaces(desk_with_models, font, value):
    paper = Paper().write(40, 170, "Lunch balance in total:", 11).write(155, 170, value, fontname=font)
    assert added(read(desk_with_models, paper.scan())) == f"Lunch balance in total: {value}"


def test_a_value_that_only_stands_on_its_rule_stops_no_job(desk_with_models):
    page = read(desk_with_models, Paper().field(170, "Name:", "Peggy Quigley 40917").scan())
    assert (added(page), doubts(page)) == ("Name: Peggy Quigley 40917", [])
