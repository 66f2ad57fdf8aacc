import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperseal.apps.validation.forms import examine_copies
from paperseal.core.forms.output import fields_file, form_copy
from tests.core.forms.made import FORM, copies_in, form_page

PAGES = {"1": form_page(0), "2": form_page(1), "3": form_page(2), "x": None}


def published(*pages, approved=False):
    return json.loads(b"".join(fields_file(form_copy(each, approved=approved) for each in copies_in(*pages))))["forms"]


@pytest.mark.parametrize(
    ("order", "copies", "mixed"),
    [
        ("x123x", [[1, 2, 3]], []),
        ("1x212", [[0, 2], [3, 4]], []),
        ("21", [[1, 0]], []),
        ("112", [[0], [1, 2]], []),
        ("212", [[0], [1, 2]], []),
        ("12212", [[0, 1], [2], [3, 4]], []),
        ("1233", [[0, 1, 2]], []),
        ("3", [], []),
        ("2121", [[1, 0], [3, 2]], [0, 1]),
        ("1122", [[0], [1, 2], [3]], [1]),
    ],
)
def test_pages_are_grouped_into_copies(order, copies, mixed):
    found = copies_in(*map(PAGES.get, order))
    assert [list(copy.pages) for copy in found] == copies
    assert [at for at, copy in enumerate(found) if copy.may_be_mixed] == mixed


@given(st.text("123x", max_size=12))
def test_each_filled_page_is_in_one_copy_and_no_copy_has_a_page_twice(order):
    found = copies_in(*map(PAGES.get, order))
    used = sorted(position for copy in found for position in copy.pages if order[position] != "3")
    assert used == [position for position, page in enumerate(order) if page in "12"]
    assert all(len({order[position] for position in copy.pages}) == len(copy.pages) for copy in found)


def test_a_whole_copy_gives_every_field_and_needs_no_review():
    (copy,) = published(None, form_page(0), form_page(1, name=""))
    assert (copy["form"], copy["version"], copy["pages"]) == ("trip", FORM.version, [2, 3])
    assert copy["fields"]["name"] == {
        "value": "Maya Ito",
        "confidence": 90,
        "doubtful": False,
        "source": "ocr",
        "page": 2,
        "box": [0.2, 0.1, 0.6, 0.13],
    }
    assert [each["value"] for each in copy["fields"].values()] == ["Maya Ito", "03/04/2015", True, False, "Yes", True]
    assert copy["fields"]["born"]["iso"] == "2015-03-04"
    assert examine_copies(copies_in(form_page(0), form_page(1))).concerns == []


@pytest.mark.parametrize(
    ("first", "second", "reason", "fields"),
    [
        ({"doubtful": ["born"]}, {}, "doubtful_field", ["born"]),
        ({"name": ""}, {"name": ""}, "required_field_empty", ["name"]),
        ({"born": "0310412015"}, {}, "field_rule_broken", ["born"]),
        ({"walk": True}, {}, "field_rule_broken", ["bus", "walk"]),
        ({"bus": False}, {}, "field_rule_broken", ["bus", "walk"]),
        ({}, {"name": "Liam Ito"}, "field_rule_broken", ["name"]),
    ],
)
def test_a_field_at_fault_is_put_to_a_reviewer_and_doubtful_until_then(first, second, reason, fields):
    pages = form_page(0, **first), form_page(1, **second)
    found = examine_copies(copies_in(*pages))
    assert [each.reason for each in found.concerns] == [reason]
    assert [check.name for check in found.checks[0]] == fields
    assert [name for name, each in published(*pages)[0]["fields"].items() if each["doubtful"]] == fields
    assert not any(each["doubtful"] for each in published(*pages, approved=True)[0]["fields"].values())


def test_the_fields_of_a_missing_page_have_no_value_even_after_an_approval():
    (concern,) = examine_copies(copies_in(form_page(0))).concerns
    assert (concern.reason, concern.detail) == ("form_page_missing", "The copy of trip on page 1 lacks its page 2.")
    (copy,) = published(form_page(0), approved=True)
    assert copy["missing_pages"] == [2]
    assert (copy["fields"]["signed"]["value"], copy["fields"]["signed"]["doubtful"]) == (None, True)


def test_a_page_that_may_be_another_persons_is_doubtful():
    pages = list(map(PAGES.get, "1122"))
    assert [name for name, each in published(*pages)[1]["fields"].items() if each["doubtful"]] == ["consent", "signed"]
