import csv
import io

import pytest

from paperseal.core.forms.output import form_copy
from paperseal.core.forms.spreadsheet import Origin, Sheet, as_text
from tests.core.forms.made import FORM, copies_in, field, form_page


@pytest.mark.parametrize("value", ["Ibáñez", "418 Larch Street", "I48.0", "5", "-12.50", "0.4", "May", ""])
def test_what_a_spreadsheet_leaves_alone_is_written_as_it_is(value):
    assert as_text(value) == value


@pytest.mark.parametrize("value", ["0048213", "1234567890123456", "1/2", "03/04/2015", "1E5", "Mar 1", "(40)", "9:30"])
def test_what_it_would_convert_is_kept_as_text(value):
    assert as_text(value) == f"\t{value}"


@pytest.mark.parametrize("value", ["=1+1", "+1+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "\uff1d1"])
def test_no_value_begins_a_formula(value):
    assert as_text(value) == f"'{value}"


@pytest.mark.parametrize("separator", ",;")
def test_a_sheet_has_the_columns_of_every_version(separator):
    newer = FORM.model_copy(update={"fields": (field("=file"), field("file"))})
    sheet = Sheet([newer, FORM], separator=separator)
    (copy,) = copies_in(form_page(0, name='O"Neill,\nIliana; Jr', doubtful=["born"]))
    origin = Origin("a" * 32, 1, "=scan.pdf", "007", "2026-01-01T00:00:00Z")
    data = (sheet.heading() + sheet.row(origin, form_copy(copy, approved=False))).encode()
    assert data.startswith(b"\xef\xbb\xbf") and data.endswith(b"\r\n")
    (row,) = csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator)
    assert (row["file (paperseal)"], row["reference"], row["file"], row["'=file"]) == ("'=scan.pdf", "\t007", "", "")
    assert (row["name"], row["born (ISO)"], row["bus"]) == ('O"Neill,\nIliana; Jr', "2015-03-04", "true")
    assert (row["signed"], row["doubtful_fields"]) == ("", "born, consent, signed")
