"""Every mark on a page is read with confidence or shown to a person, and what is not writing stops no job."""

import numpy as np
import pymupdf
import pytest
import zxingcpp
from PIL import Image, ImageChops, ImageFilter, ImageOps

from paperseal.documents.specimens import scan
from tests.documents.pages import Paper, photograph, photographed
from tests.samples import LINES, WORDS, bilevel, encode, noisy, picture, scanned


def read(desk, image, **options):
    return desk.process(encode(image, dpi=(200, 200), compress_level=1), **options).page


def added(page):
    """The text besides the letter that every paper starts with."""
    return " ".join(line for line in page.text.splitlines() if line not in LINES)


def doubts(page):
    return [word.box for word in page.words if word.doubtful] + list(page.unread_regions)


def is_shown(page, x, y):
    """Whether a reviewer is taken to this place, in points."""
    x, y = x / page.width, y / page.height
    return any(
        left - 0.02 < x < right + 0.02 and top - 0.02 < y < bottom + 0.02 for left, top, right, bottom in doubts(page)
    )


def on_a_bar(text, ground, ink):
    paper = Paper()
    paper.page.draw_rect((34, 150, 360, 174), fill=ground, color=None)
    return paper.write(40, 167, text, color=ink, fontname="hebo")


def upside_down_header():
    image = Paper().scan()
    image.paste(picture(["From Larkspur Clinic 555-0177"], size=(400, 30), origin=(40, 20)).rotate(180), (0, 700))
    return image


def slanted(text, degrees, **style):
    return Paper().write(120, 240, text, 14, morph=(pymupdf.Point(120, 240), pymupdf.Matrix(degrees)), **style)


def in_dots(text):
    image = Paper().scan(300)
    letters = np.asarray(picture([text], dpi=300, size=(400, 40), origin=(40, 25), fontsize=14, fontname="cobo"))
    rows, columns = np.indices(letters.shape)
    image.paste(Image.fromarray(np.where((rows % 5 < 3) & (columns % 5 < 3), letters, 255).astype(np.uint8)), (0, 640))
    return image


# Each page has the letter, and this text besides.
EASILY_LOST = {
    "accents": ("Pupil: Íñigo Bjørnstad-Müller", lambda text: Paper().write(40, 170, text).scan()),
    "an I before an accent": ("Guardian: Noa Ibáñez", lambda text: Paper().write(40, 170, text).scan()),
    "pencil grey": ("Rosalind Thackeray 40917", lambda text: Paper().write(40, 170, text, color=0.72).scan()),
    "yellow ink": ("Refill 30 tablets", lambda text: Paper().write(40, 170, text, color=(1, 1, 0)).colour_scan()),
    "highlighted": ("Avoid ibuprofen", lambda text: on_a_bar(text, (1, 0.3, 0.7), 0).colour_scan()),
    "white on grey": ("Next of kin Wetherby", lambda text: on_a_bar(text, 0.65, 1).scan()),
    "up the margin": ("File 77420 Harrowgate", lambda text: Paper().write(22, 260, text, rotate=90).scan()),
    "down the margin": ("File 77420 Harrowgate", lambda text: Paper().write(380, 90, text, rotate=270).scan()),
    "upside down": ("From Larkspur Clinic 555-0177", lambda text: upside_down_header()),
    "slanted stamp": ("PAID 22 JUNE", lambda text: slanted(text, 16, color=(0.8, 0, 0)).colour_scan()),
    "a lone digit": ("7", lambda text: Paper().write(300, 240, text).scan()),
    "a lone dash": ("Allergies: -", lambda text: Paper().write(40, 170, "Allergies:").write(200, 170, "-").scan()),
    "fine print": ("Lot 5582 expires 03/2029", lambda text: Paper().write(40, 250, text, 5.5).scan()),
    "on a rule": ("Name: Gregory Pyle", lambda text: Paper().field(170, "Name:", "Gregory Pyle").scan()),
    "comb": ("Surname WHITLOCK", lambda text: Paper().comb(170, "Surname", "WHITLOCK").scan()),
    "comb with a gap": ("Name ANA RUIZ", lambda text: Paper().comb(170, "Name", "ANA RUIZ").scan()),
    "comb of boxes": ("Number 90417352", lambda text: Paper().comb(170, "Number", "90417352", gap=3).scan()),
    "comb with no lid": ("Number 90417352", lambda text: Paper().comb(170, "Number", "90417352", lid=False).scan()),
}
HARD_TO_READ = {
    "dot matrix": ("BARTHOLOMEW 66031", in_dots),
    "dithered shading": ("Total due 7250", lambda text: on_a_bar(text, 0.75, 0).scan().convert("1")),
    "a speck for a point": ("Dose 2.5 mg", lambda text: bilevel(Paper().write(40, 170, text, 7).scan(120))),
}


@pytest.mark.parametrize("kind", EASILY_LOST)
def test_the_models_read_what_is_easily_lost(desk_with_models, kind):
    text, make = EASILY_LOST[kind]
    page = read(desk_with_models, make(text))
    assert (added(page), doubts(page)) == (text, [])


@pytest.mark.parametrize("kind", EASILY_LOST | HARD_TO_READ)
def test_nothing_is_lost_without_a_doubt(either_desk, kind):
    text, make = (EASILY_LOST | HARD_TO_READ)[kind]
    page = read(either_desk, make(text), profile="fast")
    assert text in " ".join(page.text.split()) or doubts(page)


@pytest.mark.parametrize("kind", HARD_TO_READ)
def test_standard_reads_what_is_hard_or_doubts_it(desk_with_models, kind):
    text, make = HARD_TO_READ[kind]
    page = read(desk_with_models, make(text))
    assert text in added(page) or doubts(page)


def test_text_that_runs_another_way_says_so(desk_with_models):
    page = read(desk_with_models, EASILY_LOST["up the margin"][1]("Harrowgate"))
    assert (page.turn, page.words[-1].text, page.words[-1].angle) == (0, "Harrowgate", 270)


UNREADABLE = {
    "a scrawl in a field": lambda: Paper().field(200, "Allergies:").scrawl(160, 199).scan(),
    "a short scrawl": lambda: Paper().scrawl(190, 200, length=20, height=10).scan(),
    "in pencil": lambda: noisy(Paper().scrawl(160, 200, color=0.78).scan(), 2),
    "in yellow": lambda: Paper().scrawl(160, 200, color=(1, 1, 0)).colour_scan(),
    "under a signature's field": lambda: Paper().field(170, "Signature:").field(200, "Notes:").scrawl(160, 199).scan(),
    "the date of signing": lambda: Paper().field(200, "Date signed:").scrawl(160, 199).scan(),
    "Russian": lambda: Paper().write_any_script(186, "Получатель Дарья Жукова, город Псков").scan(),
    "Greek": lambda: Paper().write_any_script(186, "Παραλήπτης Ελένη Δημητρίου, Λάρισα").scan(),
    "Chinese": lambda: Paper().write_any_script(186, "收件人王小明住在北京市海淀区学院路").scan(),
    "struck out": lambda: Paper().write(170, 200, "4800").stroke([(166, 196), (201, 195.5)]).scan(),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_the_reviewer_is_taken_to_what_cannot_be_read(either_desk, kind):
    page = read(either_desk, UNREADABLE[kind]())
    assert is_shown(page, 190, 195)
    assert not any(word.doubtful for word in page.words[: len(WORDS)])


def by_hand(paper, x, y, text):
    """Neat, legible letters, each a little out in its size and its place."""
    chance = np.random.default_rng(1)
    for letter in text:
        size = chance.uniform(13, 18)
        paper.write(x, y + chance.uniform(-1.6, 1.6), letter, size, fontname="cour", color=0.2)
        x += 0.6 * size
    return paper


@pytest.mark.parametrize(
    ("label", "text"), [("Surname:", "HAVERSHAM"), ("Signature:", "refused today"), ("Signature:", "declined")]
)
def test_handwriting_is_doubtful_however_well_it_reads(desk_with_models, label, text):
    page = read(desk_with_models, by_hand(Paper().write(40, 200, label), 150, 200, text).scan())
    assert text.replace(" ", "").lower() in "".join(word.text for word in page.words if word.doubtful).lower()


def test_a_tick_goes_between_the_words_that_it_stands_between(desk_with_models):
    page = read(desk_with_models, Paper().write(40, 179, "Smoker? No").box(116, 180, "Yes", "cross").scan())
    assert added(page) == "Smoker? No ☒ Yes"


def test_a_streak_through_a_dose_makes_it_doubtful(either_desk):
    paper = Paper().write(300, 200, "2.5 mg").stroke([(325, 0), (325, 300)], width=0.8)
    assert is_shown(read(either_desk, paper.scan()), 325, 196)


@pytest.mark.parametrize("printed", ["03/172014", "0317/2014", "03/1712014"])
@pytest.mark.parametrize("before", ["Born on", "Pupil 4410"])
def test_a_date_that_has_lost_a_slash_is_doubtful(desk_with_models, before, printed):
    page = read(desk_with_models, Paper().write(40, 170, f"{before} {printed} and enrolled since 09/2020").scan())
    assert [(word.text, word.alternative) for word in page.words if word.doubtful] == [(printed, "03/17/2014")]


def test_typewriting_keeps_its_words_whole(desk_with_models):
    text = "Maria Lillis m.lillis@example.org"
    assert added(read(desk_with_models, Paper().write(40, 170, text, fontname="cour").scan())) == text


def test_a_number_stamped_sideways_is_one_word(desk_with_models):
    paper = Paper()
    for place, digit in enumerate("82250337"):
        paper.write(370, 150 + 11 * place, digit, 15, rotate=270)
    assert added(read(desk_with_models, paper.scan(100))) == "82250337"


def test_a_scrawl_pasted_into_a_typed_form_is_shown(either_desk):
    paper = Paper().field(200, "Allergies:").scrawl(160, 199)
    assert is_shown(either_desk.process(paper.document).page, 190, 195)


def with_picture(image, place=(500, 420)):
    sheet = Paper().scan()
    sheet.paste(image, place)
    return sheet


def with_shapes(draw):
    paper = Paper(520)
    draw(paper.page)
    return paper.scan()


def logo(page):
    page.draw_circle((350, 50), 24, fill=0.2, color=None)
    page.draw_polyline([(336, 60), (350, 34), (364, 60)], fill=1, color=None)


def table(page):
    for step in range(4):
        page.draw_line((40, 160 + 20 * step), (340, 160 + 20 * step))
        page.draw_line((40 + 100 * step, 160), (40 + 100 * step, 220))


def showing_through():
    back = ImageOps.mirror(picture(LINES, size=(400, 300), origin=(60, 170))).filter(ImageFilter.GaussianBlur(1))
    return noisy(ImageChops.multiply(Paper().scan(), back.point(lambda shade: 205 + shade * 0.18)), 2)


def barcode(kind):
    return Image.fromarray(np.asarray(zxingcpp.create_barcode("CASE-4471", kind).to_image(scale=3)))


NOT_WRITING = {
    "signature": ("Signature:", lambda: Paper().field(200, "Signature:").scrawl(160, 203, height=22).scan()),
    "signature over its label": (
        "Signature of parent",
        lambda: Paper().field(200, "").write(140, 215, "Signature of parent", 9).scrawl(160, 200, seed=1).scan(),
    ),
    "signed letter": (
        "Yours sincerely, Mara Quill",
        lambda: Paper().write(40, 170, "Yours sincerely,").scrawl(50, 202, seed=2).write(40, 226, "Mara Quill").scan(),
    ),
    "logo": ("", lambda: with_shapes(logo)),
    "holes": ("", lambda: with_shapes(lambda page: [page.draw_circle((18, y), 8, fill=0) for y in (150, 380)])),
    "table": ("", lambda: with_shapes(table)),
    "dashed rule": ("", lambda: with_shapes(lambda page: page.draw_line((40, 200), (360, 200), dashes="[4 3] 0"))),
    "round frame": ("", lambda: with_shapes(lambda page: page.draw_rect((25, 18, 340, 130), radius=0.1))),
    "photograph": ("", lambda: with_picture(photograph(420, 320))),
    "faxed photograph": ("", lambda: with_picture(photograph(420, 320, seed=1).convert("1"))),
    "barcode": ("", lambda: with_picture(barcode(zxingcpp.BarcodeFormat.Code128))),
    "QR code": ("", lambda: with_picture(barcode(zxingcpp.BarcodeFormat.QRCode))),
    "show-through": ("", showing_through),
}


@pytest.mark.parametrize("kind", NOT_WRITING)
def test_what_is_not_writing_gives_no_words_and_no_doubt(either_desk, kind):
    text, make = NOT_WRITING[kind]
    page = read(either_desk, make())
    assert (added(page), doubts(page)) == (text, [])


def test_a_caption_within_a_photograph_is_read_or_shown(either_desk):
    image = photograph(560, 320).point(lambda shade: shade * 0.6)
    image.paste(255, (20, 200), ImageOps.invert(picture(["Invoice 58213"], size=(150, 30), origin=(5, 20))))
    page = read(either_desk, with_picture(image, (400, 420)))
    assert added(page) == "Invoice 58213" or is_shown(page, 190, 239)


@pytest.mark.parametrize(
    "harm", [lambda image: image, lambda image: bilevel(noisy(image.rotate(1.5, fillcolor=255), 20))]
)
@pytest.mark.parametrize("mark", ["cross", "tick", "large tick"])
def test_a_refusal_reads_differently_from_a_consent(either_desk, mark, harm):
    page = read(either_desk, harm(Paper().box(40, 180, "We consent").box(200, 180, "We do not consent", mark).scan()))
    assert (added(page), doubts(page)) == ("☐ We consent ☒ We do not consent", [])


def test_boxes_drawn_on_a_digital_page(desk):
    page = desk.process(Paper().box(40, 180, "Yes", "cross").box(200, 180, "No").document).page
    assert (added(page), doubts(page)) == ("☒ Yes ☐ No", [])


def test_a_box_that_was_scribbled_over_is_doubtful(either_desk):
    assert is_shown(read(either_desk, Paper().box(40, 180, "I consent", "scribble").scan()), 45, 175)


def test_a_digit_in_a_box_is_no_tick(desk_with_models):
    paper = Paper().box(40, 180, "Children", side=16).write(45, 176, "3")
    assert added(read(desk_with_models, paper.scan())) == "3 Children"


def test_a_cross_on_a_blank(either_desk):
    paper = Paper().write(40, 180, "____ Yes      ____ No")
    paper.stroke([(48, 170), (57, 179)]).stroke([(48, 179), (57, 170)])
    assert added(read(either_desk, paper.scan())) == "☒ Yes No"


def test_square_letters_are_no_boxes(desk_with_models):
    page = read(desk_with_models, Paper().write(40, 190, "OLD SCHOOL DOOR THEFT", 20, fontname="hebo").scan())
    assert added(page) == "OLD SCHOOL DOOR THEFT"


@pytest.mark.parametrize("font", ["helv", "tiro", "cour"])
@pytest.mark.parametrize("code", ["I48.0", "148.0", "O24.4", "024.4", "B1O7I5", "B10715"])
def test_a_code_is_right_or_doubtful(either_desk, code, font):
    page = read(either_desk, Paper().write(40, 170, f"Seen 11/21/2021 code {code}", fontname=font).scan())
    word = page.words[-1]
    assert word.text == code or word.doubtful


@pytest.mark.parametrize("code", ["I48.0", "148.0", "O24.4"])
def test_a_clear_picture_settles_a_code(desk_with_models, code):
    page = read(desk_with_models, Paper().write(40, 170, f"Seen 11/21/2021 code {code}").scan())
    assert (page.words[-1].text, doubts(page)) == (code, [])


def test_a_doubtful_word_offers_its_second_reading(desk_with_models):
    offered = [
        word for word in desk_with_models.process(scan(1, seed=1, quality="poor")).page.words if word.alternative
    ]
    assert offered
    assert all(word.doubtful and word.alternative != word.text for word in offered)


@pytest.mark.parametrize("grain", [0, 14])
def test_a_photographed_page_is_stood_square(either_desk, grain):
    paper = Paper().comb(170, "Number", "90417352").box(40, 210, "Agreed", "cross")
    photo, matrix = photographed(paper.scan(), grain=grain)
    page = read(either_desk, photo)
    assert (page.text.split(), doubts(page)) == ([*WORDS, "Number", "90417352", "☒", "Agreed"], [])
    x, y, depth = matrix @ (61 * 200 / 72, 36 * 200 / 72, 1)
    left, top, right, bottom = page.words[0].box
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx(np.divide((x, y), photo.size) / depth, abs=0.01)


SCRIPTS = {
    "rus": ("tesseract", ["Направление на приём к врачу", "Просим прислать результаты в школу"]),
    "ara": ("tesseract", ["يرجى إرسال النتائج إلى المدرسة", "الطالب يحتاج إلى موعد جديد"]),
    "vie": ("tesseract", ["Học sinh cần được kiểm tra thính lực", "Xin gửi kết quả về trường"]),
    "chi_sim": ("pp-ocr", ["请在三十天内把结果寄回学校", "家长希望安排下午的时间"]),
}


@pytest.mark.parametrize("language", SCRIPTS)
def test_other_scripts(desk_with_models, language):
    engine, lines = SCRIPTS[language]
    with pymupdf.open() as document:
        page = document.new_page(width=360, height=140)
        page.insert_htmlbox((30, 30, 330, 130), "<br>".join(lines), css="* {font-size: 15px; line-height: 1.8}")
        image = Image.frombytes("L", (1000, 389), page.get_pixmap(dpi=200, colorspace="gray").samples)
    result = desk_with_models.process(scanned(image), languages=(language,))
    assert (result.page.engine.name, result.text.splitlines()) == (engine, lines)
    assert not result.needs_review


def test_a_ruled_table_keeps_its_empty_cells(desk_with_models):
    paper = Paper()
    for row, cells in enumerate([("Vaccine", "Given", "Refused"), ("Measles", "2019", ""), ("Polio", "", "2021")]):
        for column, text in enumerate(cells):
            paper.page.draw_rect((40 + 100 * column, 170 + 24 * row, 140 + 100 * column, 194 + 24 * row))
            paper.write(48 + 100 * column, 187 + 24 * row, text)
    assert read(desk_with_models, paper.scan()).text.splitlines()[-2:] == ["Measles 2019", "Polio\t\t2021"]
