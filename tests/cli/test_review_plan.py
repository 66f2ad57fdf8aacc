import pytest

from paperseal.cli.review_plan import Rearranging, plan_lines
from paperseal.client import Arrangement
from paperseal.errors import UserError

PLAN = Arrangement(documents=[[1, 2], [3, 4], [6]], left_out=[0, 5])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"join": ["4"], "start_at": ["5"]}, ["pages 2-4", "page 5", "page 7", "pages 1, 6"]),
        ({"move": ["7:2"]}, ["pages 2, 7, 3", "pages 4-5", "pages 1, 6"]),
        ({"bring_back": ["6, 1"], "leave_out": ["2\u20133"]}, ["page 1", "pages 4-6", "page 7", "pages 2-3"]),
        ({"join": ["7", "4"], "turn": ["2:180"]}, ["pages 2-5, 7", "pages 1, 6", "page 2 by 180 degrees"]),
    ],
)
def test_changes_apply_to_the_drafts_plan(changes, expected):
    plan = Rearranging(**changes).applied_to(PLAN)
    assert [line.partition(": ")[2] for line in plan_lines(plan)] == expected
    assert plan.objection(pages=7, to_check=()) is None


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"join": ["3"]}, "nothing to join"),
        ({"join": ["2"]}, "nothing to join"),
        ({"start_at": ["8"]}, "no page 8"),
        ({"move": ["6:2"]}, "--bring-back 6"),
        ({"bring_back": ["2"]}, "not left out"),
        ({"leave_out": ["1-7"]}, "--reject"),
        ({"leave_out": ["two"]}, "takes pages"),
        ({"turn": ["2:45"]}, "90, 180 or 270"),
    ],
)
def test_a_change_that_cannot_be_made_says_why(changes, said):
    with pytest.raises(UserError, match=said):
        Rearranging(**changes).applied_to(PLAN)
