import pytest

from paperseal.core.fax import Header, header_of, missing_pages
from paperseal.core.pages import Page, Word

STAMP = "10/05/2026 09:14 FROM: RIVERSIDE MED 555-201-7788"


def page(*rows, top=0.02, angle=0):
    words = [
        Word(text=text, box=(0.1, y, 0.2, y + 0.01), confidence=99, line=line, source="ocr", angle=angle)
        for line, row in enumerate(rows)
        for y in [top + 0.02 * line]
        for text in row.split()
    ]
    flags = {"blank": False, "separator": False, "unread": False}
    return Page(width=612, height=792, turn=0, words=tuple(words), confidence=99, engine=None, **flags)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"{STAMP} P.004/007", Header(4, 7)),
        (f"{STAMP} P.OO4/0O7", Header(4, 7)),
        ("10/05/2026 09:14 5552017788 RIVERSIDE MED PAGE 02/05", Header(2, 5)),
        ("10/05/2026 MON 9:14 FAX 555 201 7788 ☒003/012", Header(3, 12)),
        ("From: Dr Park Fax: (555) 201-7788 To: Intake Page: 2 of 6 10/05/2026 9:14 AM", Header(2, 6)),
        ("Oct 05 26 09:14a Riverside S. Park 555-201-7788 p.3", Header(3)),
        ("05/10/2026 09:14 +49 30 5550123 PRAXIS S. 1/3", Header(1, 3)),
        (f"{STAMP} 10/05/2026", Header()),
        ("Patient summary Page 2 of 9", None),
        ("Printed 10/05/2026 09:14 MRN 5552017788 Page 2 of 9", None),
    ],
)
def test_the_headers_of_fax_machines_are_read_and_other_page_numbers_are_not(line, expected):
    assert header_of(page(line)) == expected


def test_only_the_outermost_header_at_an_edge_counts():
    assert header_of(page(f"{STAMP} P.002/003", f"{STAMP} P.009/014")) == Header(2, 3)
    assert header_of(page(f"{STAMP} P.002/003", top=0.97, angle=180)) == Header(2, 3)
    assert header_of(page(f"{STAMP} P.002/003", top=0.4)) is None


@pytest.mark.parametrize(
    ("headers", "missing"),
    [
        ([Header(1, 7), Header(4, 7)], ["pages 2, 3, 5-7 are"]),
        ([Header(1, 2), Header(2, 2), Header(1, 3), Header(3, 3)], ["page 2 is"]),
        ([Header(1, 2), Header(2, 2), Header(1, 2)], ["page 2 is"]),
        ([Header(2, 2), Header(1, 2)], []),
        ([Header(1), Header(3)], ["page 2 is"]),
        ([None, Header(2, 4), None, Header(4, 4)], []),
        ([Header(1, 2), Header()], []),
        ([Header(1, 2), None], ["page 2 is"]),
        ([Header(1, 3), Header(2, 8, doubtful=True), Header(3, 3)], []),
        ([Header(1, 7), Header(4, 7, doubtful=True)], ["pages 2, 3, 5-7 are"]),
    ],
)
def test_missing_pages_are_named(headers, missing):
    found = missing_pages({at: header for at, header in enumerate(headers) if header}, [0] * len(headers))
    assert [each.detail.partition(", and ")[2].removesuffix(" missing.") for each in found] == missing


def test_another_file_does_not_stand_in_for_a_cover_sheet():
    assert missing_pages({1: Header(2, 2)}, [0, 1])
