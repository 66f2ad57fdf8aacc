import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperseal.core.plan import accounts_for_every_page, make_plan
from paperseal.core.review.arrangement import Arrangement
from paperseal.core.split import parse_split

COUNTS = [2, 3]
DRAFT = make_plan(COUNTS, parse_split("blank"), blank={2}, separators=set())


@given(st.permutations(range(5)), st.integers(1, 5), st.integers(1, 5))
def test_any_whole_arrangement_is_a_plan_and_comes_back_the_same(pages, cut, end):
    documents = [each for each in (pages[:end][:cut], pages[:end][cut:]) if each]
    arrangement = Arrangement(documents=documents, left_out=sorted(pages[end:]))
    plan = arrangement.as_plan(DRAFT, COUNTS)
    assert arrangement.objection(pages=5, to_check=()) is None
    assert accounts_for_every_page(plan, COUNTS)
    assert Arrangement.of(plan, COUNTS) == arrangement


def test_a_page_keeps_the_reason_for_which_the_draft_left_it_out():
    plan = Arrangement(documents=[[0, 1, 3]], left_out=[4, 2]).as_plan(DRAFT, COUNTS)
    assert [(each.input, each.page, each.why) for each in plan.set_aside] == [(1, 0, "blank"), (1, 2, "by_reviewer")]


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({"documents": [[0, 1]]}, "page 2 is in no document, and is not left out"),
        ({"documents": [[0, 1], [1]], "left_out": [2]}, "page 1 stands twice"),
        ({"documents": [[0, 1, 3]], "left_out": [2]}, "page 3 is not a page of the job"),
        ({"documents": [[0, 1], []], "left_out": [2]}, "a document has no page"),
        ({"documents": [], "left_out": [0, 1, 2]}, "a document has no page"),
        ({"documents": [[0, 1, 2]]}, "page 2 comes back with doubts, and is not among the checked pages"),
        ({"documents": [[0, 1, 2]], "checked": [2]}, None),
    ],
)
def test_an_arrangement_that_loses_or_repeats_a_page_is_refused(given, why):
    assert Arrangement(**given).objection(pages=3, to_check=[2]) == why
