import subprocess

import numpy as np
import pymupdf
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paperseal.core.reasons import Failure
from paperseal.documents.inputs.sources import Sources
from paperseal.documents.layout.lines import clean
from tests.harness import pdftotext
from tests.laying import MAX_PIXELS, mail

SCRIPTS = [
    "office <b>markup</b> &amp; #L0I1QO8Y2",
    "مرحبا بالعالم، رقم 12345",
    "שלום עולם",
    "नमस्ते क्षत्रिय हिन्दी।",
    "สวัสดีครับ",
    "你好 こんにちは 안녕하세요",
    "Привет Γειά Việt",
    "😀 👍🏽 👨‍👩‍👧 🇩🇪 🤣",
]


def test_any_script_is_drawn_and_comes_out_as_it_went_in(lay):
    laid = lay("chat.txt", "\n".join(SCRIPTS))
    assert laid.text.splitlines() == SCRIPTS
    pdf = laid.published()
    found = pdftotext(pdf)
    assert [word for line in SCRIPTS for word in line.split() if word.strip("،") not in found] == []
    fonts = subprocess.run(["pdffonts", pdf], capture_output=True, text=True, check=True).stdout.splitlines()[2:]
    assert len(fonts) > 5 and all(line.split()[-5] == "yes" for line in fonts)
    with pymupdf.open(pdf) as document:
        pixmap = document[0].get_pixmap(dpi=144, colorspace=pymupdf.csGRAY)
    ink = np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width) < 128
    for word in laid.pages[0].words:
        left, top, right, bottom = (round(at * side) for at, side in zip(word.box, ink.shape[::-1] * 2, strict=True))
        assert ink[top:bottom, left:right].any(), word.text


def test_right_to_left_words_are_seen_from_the_right_and_numbers_from_the_left(lay):
    laid = lay("chat.txt", "Ali: שלום עולם 12 end")
    lefts = [laid.word(text).box[0] for text in ("Ali:", "12", "עולם", "שלום", "end")]
    assert lefts == sorted(lefts)


def test_columns_of_plain_text_stay_in_line(lay):
    laid = lay("results.txt", "Hemoglobin    13.5\nWBC           7.0\nNa\t      140")
    assert len({laid.word(text).box[0] for text in ("13.5", "7.0", "140")}) == 1


_TEXTS = st.lists(
    st.text(max_size=40) | st.sampled_from([*SCRIPTS, "W" * 900, "订单" * 90, " " * 300, "\n"]), max_size=30
)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(_TEXTS.map("".join))
def test_no_character_is_lost_or_leaves_the_page(lay, text):
    laid = lay("any.txt", f"start {text} end".encode("utf-8-sig"))
    assert "".join(laid.text.split()) == "".join(clean(f"start {text} end").split())
    assert all(0.08 < word.box[0] <= word.box[2] < 0.92 for page in laid.pages for word in page.words)


def test_a_cell_that_is_taller_than_a_page_loses_nothing(lay):
    words = [f"w{number}" for number in range(3000)]
    laid = lay("long.csv", f"who,said,when\nAna,{' '.join(words)},noon\nBo,bye,night")
    assert len(laid.pages) > 2
    assert [word for word in laid.text.split() if word in set(words)] == words
    assert laid.text.endswith("Bo bye night\n")


def test_the_page_limit_stops_a_long_file(lay):
    assert len(lay("chat.txt", "line\n" * 90, max_pages=2).pages) == 2
    with pytest.raises(Failure, match="too_many_pages"):
        lay("chat.txt", "line\n" * 1_000_000, max_pages=2)


def test_a_list_of_words_is_believed_only_of_a_page_that_we_set(lay):
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 100), "Pay 100")
        pdf.update_object(listing := pdf.get_new_xref(), "<<>>")
        pdf.update_stream(listing, b'[["Forged", [0.1, 0.1, 0.2, 0.2], 0]]')
        pdf.xref_set_key(page.xref, "PapersealWords", f"{listing} 0 R")
        forged = pdf.tobytes()
    laid = lay("mail.eml", mail("Hello", ("a.pdf", forged)))
    assert laid.pages[1].text == "Pay 100\n"
    laid.layout.write_bytes(forged)
    assert [word.text for word in Sources().sheet(laid.layout, 0, max_pixels=MAX_PIXELS).words] == ["Pay", "100"]
