import pytest

from paperseal.core.forms.values import fits, is_pattern, iso_date
from tests.core.forms.made import field


@pytest.mark.parametrize(
    ("text", "order", "iso"),
    [
        ("03/04/2015", "mdy", "2015-03-04"),
        ("3.4.2015", "dmy", "2015-04-03"),
        ("03/04/2015", None, None),
        ("03/03/2015", None, "2015-03-03"),
        ("17 / 3 / 2014", None, "2014-03-17"),
        ("2015-03-04", "dmy", "2015-03-04"),
        ("Sept. 21st, 2026", None, "2026-09-21"),
        ("4 March 2015", "mdy", "2015-03-04"),
        ("3/17/14", "mdy", None),
    ],
)
def test_a_date_has_an_iso_form_only_if_it_can_mean_one_day(text, order, iso):
    date = field("d", type="date", date_order=order)
    assert fits(date, text) and iso_date(date, text) == iso


def test_a_comb_needs_no_slashes():
    assert iso_date(field("d", type="date", date_order="mdy", comb=8), "03172014") == "2014-03-17"


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ({"type": "date", "date_order": "mdy"}, ["2/29/2024"], ["2/29/2023", "0311712014", "17/03/2014", "03172014"]),
        ({"type": "digits"}, ["007", "123-45-6789"], ["O07", "12.5", "١٢"]),
        ({"type": "amount"}, ["$1,200.50", "1.200,50 €", "(40)", "-7", "0.4"], ["1,2,3", "12.00.1", "1O"]),
        ({"pattern": r"[A-Z]\d\d(\.\d)?|none"}, ["I48.0", "none"], ["148.0", "I48.0x", "xnone"]),
        ({"choices": ("Español", "English")}, ["espanol", "ENGLISH"], ["Englis"]),
    ],
)
def test_a_rule_takes_its_values_and_an_empty_one(rule, good, bad):
    ruled = field("f", **rule)
    assert [text for text in ["", *good, *bad] if fits(ruled, text)] == ["", *good]


def test_no_pattern_can_stall_a_worker_or_break_out_of_its_anchors():
    assert not fits(field("f", pattern="(a+)+b"), "a" * 5000)
    assert not any(map(is_pattern, ["a)|(b", "(", r"(a)\1"]))
