"""What a query finds in a text, and that the index's tokens never miss what the text has."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperseal.core.identity import Naming
from paperseal.core.pages import Page, Word
from paperseal.core.search.blinding import Blinder
from paperseal.core.search.matching import marked_boxes, match
from paperseal.core.search.query import parse
from paperseal.core.search.records import Entry, Passage
from paperseal.core.search.words import Words

EXACT, NEAR = "exact", "near"
CASES = [
    ("zoe MUNOZ", "Pupil: Zoë Muñoz", EXACT),
    ("Søren Łukasz strasse", "soren lukasz Straße", EXACT),
    ("jos\u0065\u0301", "José", EXACT),
    ("office", "o\ufb03ce", EXACT),
    ("maya okonkwo", "Okonkwo, Maya", EXACT),
    ("maya okonkwo", "Maya Lindqvist", None),
    ('"maya okonkwo"', "Okonkwo, Maya", None),
    ("“maya okonkwo”", "for Maya\nOkonkwo's file", EXACT),
    ('"maya okonkwo"', "Maya Okonkw0", NEAR),
    ("okon*", "Okonkwo", EXACT),
    ('"maya okon"*', "Maya Okonkwo", EXACT),
    ("okon", "Okonkwo", NEAR),
    ("kwo", "Okonkwo", None),
    *[("okonkwo", misread, NEAR) for misread in ("0konkwo", "Okomkwo", "Okonwo", "Okonkkwo", "Okon|wo", "Okonkvvo")],
    ("okonkwo", "Okamkwo", None),
    ("Okonkw0", "Okonkwo", NEAR),
    ("Иванов", "Ивапов", NEAR),
    ("lee", "Lea", None),
    *[(query, text, EXACT) for query in ("O'Brien", "obrien", "O\u2019Brien") for text in ("O\u2019Brien's", "OBrien")],
    ('"maya obrien"', "Maya O'Brien", EXACT),
    ("o brien", "OBrien", NEAR),
    *[(query, "Smith-Jones", EXACT) for query in ("smith-jones", "jones", "smithjones", '"smith jones"')],
    ("accommodation", "an accom-\nmodation", EXACT),
    *[(query, "SSN:123-45-6789", EXACT) for query in ("123-45-6789", "123456789", "6789")],
    ("123-45-6789", "123456789", EXACT),
    ("5551234567", "(555) 123-4567", EXACT),
    ("555 123 4567", "5551234567", NEAR),
    *[(query, "MRN0044102", EXACT) for query in ("mrn0044102", "0044102", "44102", "MRN-0044102", "mrn0044*")],
    ("AB12345", "AB 12345", EXACT),
    ("4410237", "4410238 44102371", None),
    ("CASE-7", "CASE-71 CASE-8", None),
    ("1234", "12.34", None),
    ("3/4/2015", "born 03/04/2015", EXACT),
    *[(query, "born 03/14/2015.", NEAR) for query in ("2015-03-14", "March 14, 2015", "14th Mar 2015", "3/14/15")],
    ("3/14/2015", "2015年3月14日", NEAR),
    ("3/14/2015", "3/15/2015 and 14 rooms", None),
    ("王小明", "学生王小明的档案", EXACT),
    ("王小明", "小王明", None),
    ("山田", "担当は山田さんです", EXACT),
    ("ガイド", "\uff76\uff9e\uff72\uff84\uff9eを読む", EXACT),
    ("123", "\uff11\uff12\uff13号", EXACT),
    ("김민수", "김민수는 학생이다", NEAR),
    ("محمد", "اسم مُحَمَّد", EXACT),
    ('cats OR dogs NOT -fish "', "cats", None),
    ('NEAR(a) AND text:b^ & !c "', "near a and text b c", EXACT),
]


def outcome(query, text):
    found = match([Passage(kind="text", text=text)], parse(query), exact=False)
    return found and (EXACT if found.is_exact else NEAR)


def is_proposed(query, text, *, near):
    blinder, parsed = Blinder(Naming(b"secret"), "clinic"), parse(query)
    held = blinder.tokens_of(Entry(output=1, page=1, passages=[Passage(kind="text", text=text)]))
    demands = parsed.near(Words(text).all_terms().__contains__) if near else parsed.exact
    return all(
        any(held >= set(whole) and any(each.startswith(begun or "") for each in held) for whole, begun in choices)
        for choices in blinder.wanted(demands)
    )


@pytest.mark.parametrize(("query", "text", "expected"), CASES)
def test_a_text_is_found_as_people_type_it(query, text, expected):
    assert outcome(query, text) == expected
    assert (is_proposed(query, text, near=False), is_proposed(query, text, near=True)) == (
        expected == EXACT,
        expected is not None,
    )


@given(st.text() | st.text("ab0 1-/'\n王é*", max_size=30))
def test_any_text_finds_itself_with_its_words_marked(text):
    query = text.replace("*", " ")
    if parse(query).exact and not any(map(query.__contains__, '"“”„«»「」')):
        found = match([Passage(kind="text", text=text)], parse(query), exact=True)
        assert found.marks and all(Words(found.snippet[start:end]).folded for start, end in found.marks)
        assert is_proposed(query, text, near=False)


def test_a_snippet_is_one_line_round_the_place_that_has_the_most_of_the_words():
    text = "Maya came.\n" + "filler " * 60 + "\nPupil: Maya\tOkonkwo\n" + "more " * 60
    found = match([Passage(kind="text", text=text)], parse("maya okonkwo"), exact=False)
    assert [found.snippet[start:end] for start, end in found.marks] == ["Maya", "Okonkwo"]
    assert found.snippet.startswith("…filler") and found.snippet.endswith("more…") and len(found.snippet) < 170


def test_marks_are_the_boxes_of_words_and_of_the_characters_within_a_chinese_line():
    texts = [("Maya", 0), ("Okonkw0,", 0), ("age", 0), ("学生王小明", 1)]
    words = [
        Word(text=text, box=(0, at, 1, at + 1), confidence=99, line=line, source="ocr")
        for at, (text, line) in enumerate(texts)
    ]
    page = Page.model_construct(words=words)
    assert marked_boxes(page, parse("okonkwo 王小明"), exact=False) == [(0, 1, 1, 2), (0.4, 3, 1, 4)]
    assert marked_boxes(page, parse("okonkwo"), exact=True) == []


def test_no_two_tenants_or_fields_share_a_token():
    blinders = [Blinder(Naming(b"secret"), *owner) for owner in (["a"], ["b"], ["a", "name"])]
    assert len({each.token("okonkwo") for each in blinders}) == 3
