"""Fonts whose glyphs are not the letters that they claim to be."""

import string

import numpy as np
import pymupdf
import pytest

from paperseal.documents.pdf.drawing import Drawing
from paperseal.documents.pdf.font_check import FontCheck
from tests.samples import LINES, WORDS, add_object, digital, displayed, every_text


def lettered(lines, claims, font="tiro"):
    """A heading, and then lines in a font that claims each character to be what `claims` makes of it."""
    document, face = digital(["Typed heading"], origin=(36, 25)), pymupdf.Font(font)
    xref = document[0].insert_font("Embedded", fontbuffer=face.buffer)
    document[0].insert_text((36, 60), lines, fontname="Embedded", fontsize=12, lineheight=1.8)
    pairs = [f"<{face.has_glyph(ord(c)):04X}> <{claims(c).encode('utf-16-be').hex()}>" for c in set("".join(lines))]
    table = (
        f"1 begincodespacerange <0000> <FFFF> endcodespacerange {len(pairs)} beginbfchar {' '.join(pairs)} endbfchar"
    )
    document.xref_set_key(
        xref, "ToUnicode", f"{add_object(document, '<<>>', f'begincmap {table} endcmap'.encode())} 0 R"
    )
    return document


def exchanging(shown, claimed):
    return lambda character: character.translate(str.maketrans(shown, claimed))


WRONG_MAPS = {
    "shifted": exchanging(string.ascii_lowercase, string.ascii_lowercase[3:] + "abc"),
    "to Chinese": lambda c: c if c == " " else chr(0x4E00 + ord(c)),
    "to Cyrillic": lambda c: chr(0x430 + ord(c) % 32) if c.isalpha() else c,
    "to spaces": lambda c: " ",
}


@pytest.mark.parametrize("kind", WRONG_MAPS)
def test_a_font_with_a_wrong_map_is_read_as_a_picture(either_desk, kind):
    sources = either_desk.read(lettered(LINES, WRONG_MAPS[kind]))
    result = either_desk.assemble(sources)
    assert result.text.split() == result.found == every_text(result.pdf).split() == ["Typed", "heading", *WORDS]
    assert [word.source for word in result.page.words] == ["digital"] * 2 + ["ocr"] * len(WORDS)
    assert np.array_equal(displayed(result.pdf), displayed(sources[0].path))


def test_two_exchanged_digits_go_to_review_with_both_readings(either_desk):
    result = either_desk.process(lettered([*LINES, "Pay 3150 by Friday"], exchanging("38", "83")))
    assert [(word.text, word.alternative) for word in result.page.words if word.doubtful] == [("3150", "8150")]
    assert result.found == ["Typed", "heading", *WORDS, "Pay", "3150", "by", "Friday"]


@pytest.mark.parametrize(("shown", "claimed"), ["-+", ".,", ",."])
def test_a_false_sign_in_a_number_goes_to_review(desk_with_models, shown, claimed):
    amount = "-1,724.37"
    result = desk_with_models.process(lettered([*LINES, f"Pay {amount} by Friday"], exchanging(shown, claimed)))
    doubted = [(word.text, word.alternative) for word in result.page.words if word.doubtful]
    assert doubted == [(amount, amount.replace(shown, claimed))]


@pytest.mark.parametrize(("shown", "claimed"), ["±6", "≥$", "=¼", "<>", "£$", "<,", "+þ", "9%"])
@pytest.mark.parametrize("layout", ["14 {} 2", "14{}2"])
def test_a_glyph_that_claims_another_sign_is_not_believed(desk_with_models, layout, shown, claimed):
    lines = [*LINES, f"The dose was {layout.format(shown)} on Friday"]
    page = desk_with_models.process(lettered(lines, exchanging(shown, claimed))).page
    sure = "".join(word.text for word in page.words if not word.doubtful)
    assert f"14{claimed}2" not in sure
    assert f"14{shown}2" in sure or page.unread_regions or any(word.doubtful for word in page.words)


def test_a_font_that_proved_right_does_not_vouch_for_a_copy_with_another_map(desk_with_models):
    lines = [*LINES, "Pay 3150 or 8150"]
    assert not desk_with_models.process(lettered(lines, str)).needs_review
    assert desk_with_models.process(lettered(lines, exchanging("38", "83"))).needs_review


def test_without_ocr_a_wrong_map_gives_no_text(desk_with_models):
    result = desk_with_models.process(lettered(LINES, WRONG_MAPS["shifted"]), ocr=False)
    assert result.text.split() == result.found == ["Typed", "heading"]


def test_an_unmapped_ligature_keeps_its_place_in_the_line(either_desk):
    lines = [*LINES, "This certiﬁcate conﬁrms the beneﬁt that we pay"]
    result = either_desk.process(lettered(lines, exchanging("ﬁ", "\ue001")))
    assert result.text.splitlines()[-1] == "This certificate confirms the benefit that we pay"
    assert result.found == result.text.split() and not result.needs_review


@pytest.mark.parametrize(
    ("font", "line"),
    [
        ("tiit", "Señora Muñoz paid $1,040.50 (IV-101) on 03/17/2014; I'll call O'Neil."),
        ("cour", "ID 0O1lI-7781 ... x = 2 | 5%"),
        ("tiro", "5 ± 2 ≤ 8 ÷ 4 × 3 ≥ $1 £2 €3 ¥4 37° 9% < #6 > ¼ + f − x"),  # noqa: RUF001
        ("hebo", "Светлана Воронцова просит перевести документы сегодня вечером"),
        ("tiro", "Ονομάζομαι Κατερίνα και μένω στην όμορφη Θεσσαλονίκη"),
        ("cjk", "请在三十天内 把检查结果 寄给学生家长 谢谢您的合作"),
    ],
)
def test_an_honest_font_is_believed(either_desk, font, line):
    lines = [" ".join(line.split()[start : start + 4]) for start in range(0, len(line.split()), 4)]
    page = either_desk.process(lettered(lines, str, font)).page
    assert page.text.split() == ["Typed", "heading", *line.split()]
    assert (page.engine, page.replaces_text, page.unread_regions) == (None, False, ())


def test_a_font_is_read_once_for_all_documents(readers):
    asked, proven = [], set()

    def read(crops):
        asked.append(len(crops))
        return readers["with models"]._engines.read_crops(crops, languages=("eng",))

    for lines in (LINES, LINES[::-1]):
        asked.clear()
        FontCheck(read, read, proven).examine(Drawing(digital(lines)[0]).runs, set())
        assert (0 < sum(asked) < len(WORDS)) if lines is LINES else not asked
