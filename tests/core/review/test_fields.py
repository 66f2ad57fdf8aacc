import pytest

from paperseal.core.review.corrections import Correction, corrected, objection
from paperseal.core.review.draft import FieldCheck, doubtful_words
from paperseal.core.review.fields import reading_of
from tests.core.forms.made import form_page, row


@pytest.mark.parametrize(
    ("page", "change", "name", "value", "line"),
    [
        (form_page(0), {"field": "name", "text": " Mia  da Silva"}, "name", "Mia da Silva", "name: Mia da Silva"),
        (form_page(0), {"field": "name", "text": ""}, "name", "", "name:"),
        (form_page(0, name=""), {"field": "name", "text": "Mia"}, "name", "Mia", "name: Mia"),
        (form_page(0), {"field": "bus", "text": "No"}, "bus", False, "bus: ☐"),
        (form_page(1), {"field": "consent", "text": "No"}, "consent", "No", "consent: ☐ ☒"),
        (form_page(1), {"field": "consent", "text": ""}, "consent", "", "consent: ☐ ☐"),
        (form_page(1), {"field": "signed", "text": "☐"}, "signed", False, "signed:"),
        (form_page(0), {"word": 2, "text": "Itō"}, "name", "Maya Itō", "name: Maya Itō"),
        (form_page(0), {"word": 8, "text": "☒"}, "walk", True, "walk: ☒"),
        (form_page(1, consent=""), {"word": 5, "text": "☒"}, "consent", "No", "consent: ☐ ☒"),
        (form_page(0, name=""), {"box": row(1, 0.3, 0.4), "text": "Mia"}, "name", "Mia", "name: Mia"),
    ],
)
def test_a_correction_reaches_the_field_and_the_text_alike(page, change, name, value, line):
    corrections = [Correction(page=0, **change)]
    assert objection(page, corrections, left_out=False) is None
    after = corrected(page, corrections)
    assert (reading_of(after, name).value, reading_of(after, name).source) == (value, "reviewer")
    assert line in after.text.splitlines()
    assert [each.name for each in after.form.fields if each not in page.form.fields] == [name]


@pytest.mark.parametrize(
    ("page", "changes", "said"),
    [
        (form_page(0), [("consent", "No")], "there is no field consent"),
        (form_page(0), [("bus", "maybe")], "takes yes or no"),
        (form_page(1), [("consent", "Maybe")], "takes Yes, No or nothing"),
        (form_page(0), [("name", "A"), ("name", "B")], "corrected twice"),
        (form_page(0, source="field"), [("name", "A")], "text in the file itself"),
    ],
)
def test_a_correction_that_no_output_could_take_is_refused(page, changes, said):
    corrections = [Correction(page=0, field=name, text=text) for name, text in changes]
    assert said in objection(page, corrections, left_out=False)


def test_a_field_in_doubt_stands_for_its_words():
    page = form_page(0, doubtful=["name", "born"])
    assert list(doubtful_words(page, [FieldCheck(name="name", label="", problem=None)])) == [4]
