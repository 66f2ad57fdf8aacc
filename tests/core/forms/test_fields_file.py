import pytest

from paperseal.core.forms.checks import check_form
from paperseal.core.forms.definition import BadForm
from paperseal.core.forms.fields_file import apply_fields_file
from paperseal.core.forms.fields_text import fields_file_of
from tests.core.forms.made import BLANK, FORM

FILE = """\
date_order = "mdy"
unit = "in"

[fields.born]
from = "f1[0]"
type = "date"
required = true

[fields."form[0].f2[0]"]
omit = true

[fields."año"]
page = 2
box = [0.85, 1.1, 4.25, 2.2]
choices = ["K", "1"]
pattern = '\\w'

[fields.size]
page = 1
options = { S = [1, 1, 1.2, 1.2], "X L" = [2, 1, 2.2, 1.2] }

[groups.travel]
boxes = ["c1", "c2"]
rule = "at most one"
"""


def applied(text):
    fields, groups = apply_fields_file(text, BLANK)
    check_form(fields, groups, pages=len(BLANK.pages))
    return fields, groups


def test_a_file_renames_omits_and_adds_fields():
    fields, (group,) = applied(FILE)
    born, _, _, year, size = fields
    assert [each.name for each in fields] == ["born", "c1", "c2", "año", "size"]
    assert (born.pdf_name, born.type, born.date_order, born.required) == ("form[0].f1[0]", "date", "mdy", True)
    assert (year.areas[0].page, year.areas[0].box, year.choices) == (1, (0.1, 0.1, 0.5, 0.2), ("K", "1"))
    assert (size.kind, [area.option for area in size.areas]) == ("choice", ["S", "X L"])
    assert (group.boxes, group.rule) == (("c1", "c2"), "at most one")


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ('type = "date"', 'Type = "Date "'),
        ('date_order = "mdy"', 'date-order = "MM/DD/YYYY"'),
        ("required = true", 'required = "yes"'),
        ("page = 2", 'page = "2"'),
        ('"1"]', "1]"),
        ("at most one", "At_most_one"),
        ("año", "an\u0303o"),
    ],
)
def test_a_file_as_people_type_it_gives_the_same_form(clean, typed):
    assert applied(FILE.replace(clean, typed)) == applied(FILE)


def test_a_form_written_as_a_file_comes_back_the_same():
    fields, groups = applied(FILE)
    form = FORM.model_copy(update={"fields": tuple(fields), "groups": tuple(groups)})
    assert applied(fields_file_of(form, BLANK)) == (fields, groups)


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('"date"', "\u201cdate\u201d", "line 6.*curly quotes"),
        ("'\\w'", '"\\w"', "single quotes"),
        ("required", "requird", "born has the unknown key requird. Did you mean required"),
        ('"date"', '"day"', "born cannot be used: type should be 'text', 'date'"),
        ('"f1[0]"', '"form[0].f9[0]"', "names no one field of the blank. Did you mean"),
        ('"f1[0]"', '"f2[0]"', "described twice"),
        ("[fields.born]", "[fields.a.b]", "in quotes"),
        ("[fields.born]", "[field.born]", "unknown key field. Did you mean fields"),
        ("[fields.born]", "[fields.c1]", "2 fields are called c1"),
        ('from = "f1[0]"', "", "no field called born. Give its box"),
        ("page = 2\n", "", "año needs a page"),
        ("page = 2", "page = 4", "on page 4, but the blank has 3"),
        ('unit = "in"', "", "leaves the page"),
        ("4.25, 2.2]", "0.5, 2.2]", "no inside"),
        ("4.25, 2.2]", "nan, 2.2]", "leaves the page"),
        ("4.25, 2.2]", "4.25]", "not four numbers"),
        ("'\\w'", "'(['", "no regular expression"),
        ('"c2"]', '"c3"]', "names c3, which is no field"),
        ('"c2"]', '"born"]', "is a text and not a box"),
        ('"f1[0]"', '"c1"', "is a box, so it cannot have a type"),
    ],
)
def test_a_mistake_is_named(right, wrong, said):
    assert right in FILE
    with pytest.raises(BadForm, match=said):
        applied(FILE.replace(right, wrong))
