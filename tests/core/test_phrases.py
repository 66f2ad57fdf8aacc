import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperseal.core.pages import Word
from paperseal.core.phrases import Text, is_phrase


def words(text, source="ocr"):
    """A word that ends in ? is doubtful."""
    facts = {"box": (0, 0, 1, 1), "confidence": 90, "line": 0, "source": source}
    return [Word(text=each.removesuffix("?"), doubtful=each.endswith("?"), **facts) for each in text.split()]


def found(phrase, text, source="ocr", **how):
    page = words(text, source)
    matches = Text(page).find(phrase, **how)
    return [("" if each.exact else "~") + " ".join(page[at].text for at in each.words) for each in matches]


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("Maya Okonkwo", "for MAYA OKONKWO, and Maya Okonkwo's aunt", ["MAYA OKONKWO,", "Maya Okonkwo's"]),
        ("José Muñoz", "Jose Munoz and JOSÉ MUÑOZ", ["Jose Munoz", "JOSÉ MUÑOZ"]),
        ("Okonkwo", "a Okon- kwo b O k o n k w o", ["Okon- kwo", "O k o n k w o"]),
        ("Maya Okonkwo", "Name:MayaOkonkwo maya.okonkwo@example.org", ["Name:MayaOkonkwo", "maya.okonkwo@example.org"]),
        ("Griffith", "Griﬃth", ["Griﬃth"]),
        ("山田太郎", "生徒の山田太郎さん", ["生徒の山田太郎さん"]),
        ("555-0142", "call (555) 0142 or 5550142", ["(555) 0142", "5550142"]),
        ("Maya Okonkwo", "Mava 0konkvo", ["~Mava 0konkvo"]),
        ("Amina", "Arnina", ["~Arnina"]),
        ("New Referral", "NEW REFERAL and New Refenal", ["~NEW REFERAL", "~New Refenal"]),
        ("Maya", "May Mara Mava?", ["~Mava"]),
        ("Leo", "Le0 Lee", ["~Le0"]),
        ("Ali", "All alive Alice", []),
        ("Ann", "Annual planning", []),
        ("James", "names and games", []),
        ("Page 1 of", "Page 2 of Page 11 of Page 10 of Page l of", ["~Page l of"]),
        ("Form A", "Form B", []),
        ("03/17/2014", "03/17/2015", []),
    ],
)
def test_a_phrase_is_found_as_it_may_have_been_read(phrase, text, expected):
    assert found(phrase, text) == expected


def test_a_files_own_text_has_no_misreadings():
    assert found("Referral form", "Referral from the Referral form", "digital") == ["Referral form"]


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("Maya Okonkwo", "Okonkwo, Maya", ["~Okonkwo, Maya"]),
        ("Okonkwo", "Okonkow mokonkwo7@example.org", ["~Okonkow", "~mokonkwo7@example.org"]),
        ("Okonkwo", "theokonkwofamily", ["~theokonkwofamily"]),
        ("Room 1", "Room 10", []),
        ("Helen", "the lens", []),
    ],
)
def test_variants_are_what_an_author_could_have_written(phrase, text, expected):
    assert found(phrase, text, "digital", with_variants=True) == expected
    assert found(phrase, text, "digital") == []


@given(st.from_regex(r"[A-Z][a-hj-lo-qs-z]{4,14}", fullmatch=True), st.data())
def test_any_one_misread_letter_of_a_name_is_a_near_miss(name, data):
    at = data.draw(st.integers(1, len(name) - 1))
    misread = name[:at] + data.draw(st.sampled_from(["", "x", "x" + name[at]])) + name[at + 1 :]
    assert [each.lstrip("~") for each in found(name, f"4444 {misread} 4444")] == [misread]


def test_a_phrase_needs_something_to_find():
    assert [is_phrase(each) for each in ("", " - ", "a" * 201, "7", "Ω")] == [False, False, False, True, True]
