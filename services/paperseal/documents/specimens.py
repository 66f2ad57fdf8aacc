"""Scanned referral forms with invented data, for a first run and for load tests."""

import random
from typing import Literal

import pymupdf
from PIL import Image, ImageChops, ImageFilter

_WIDTH, _HEIGHT = 612, 792
_PLACES = ("Alder Creek", "Birch Hollow", "Copper Ridge", "Fern Valley", "Heron Bay", "Maple Crossing", "Stone Harbor")
_SENDERS = ("Elementary School", "Middle School", "Family Clinic", "Health Center")
_GIVEN = ("Amara", "Bruno", "Celia", "Dmitri", "Elena", "Farid", "Greta", "Hugo", "Imani", "Jonas", "Keiko", "Mateo")
_FAMILY = ("Ashdown", "Brightwell", "Calloway", "Dunmore", "Eastlake", "Fairbrook", "Greenhalt", "Holloway", "Kestrel")
_SERVICES = ("Speech therapy", "Hearing test", "Vision screening", "Reading support", "Counseling", "Physical therapy")
_NOTES = (
    "The student follows spoken directions well in a quiet room.",
    "Teachers report steady progress in reading since the autumn term.",
    "A parent asked for an appointment in the early afternoon.",
    "Written work takes longer than expected and is often unfinished.",
    "The school nurse checked hearing and vision earlier this year.",
    "Attendance has been regular apart from one week of illness.",
    "Small group lessons were tried for six weeks with some benefit.",
    "The family would like an interpreter at the first meeting.",
    "No allergies are known and no medicine is taken at school.",
    "Copies of recent reports are attached for the receiving team.",
    "The student enjoys drawing, music and outdoor games with friends.",
    "Please send the results to the office within thirty days.",
    "Transport can be arranged if the visit falls on a school day.",
    "An earlier assessment suggested another review after one year.",
)


def scan(
    pages: int, *, seed: int, dpi: int = 200, quality: Literal["good", "poor"] = "good", marker: str | None = None
) -> bytes:
    """An image-only PDF. Each page says "Referral", and `marker` if one is given. "poor" pages go to review."""
    with pymupdf.open() as document:
        for number in range(1, pages + 1):
            chance = random.Random(f"{seed}/{number}")
            with _form(chance, f"Page {number} of {pages}", marker) as form:
                image = _scanned(form[0], chance, dpi)
            if quality == "poor":
                image = _worn(image, chance, dpi)
            _add_bilevel_page(document, image)
        return bytes(document.tobytes(deflate=True, no_new_id=True))


def as_scan(printed: pymupdf.Document, *, seed: int, dpi: int = 200) -> bytes:
    """An image-only PDF of a document's letter-sized pages."""
    with pymupdf.open() as document:
        for page in printed.pages():
            _add_bilevel_page(document, _scanned(page, random.Random(f"{seed}/{page.number}"), dpi))
        return bytes(document.tobytes(deflate=True, no_new_id=True))


def _form(chance: random.Random, footer: str, marker: str | None) -> pymupdf.Document:
    def person() -> str:
        return f"{chance.choice(_GIVEN)} {chance.choice(_FAMILY)}"

    def date(year: int) -> str:
        return f"{chance.randint(1, 12):02}/{chance.randint(1, 28):02}/{year}"

    fields = {
        "Student name": person(),
        "Date of birth": date(chance.randint(2012, 2019)),
        "Parent or guardian": person(),
        "Telephone": f"555-01{chance.randint(0, 99):02}",
        "Case number": str(chance.randint(10_000_000, 99_999_999)),
        "Service requested": chance.choice(_SERVICES),
        "Referred by": person(),
        "Date of request": date(2026),
    }
    document = pymupdf.open()
    shape = document.new_page(width=_WIDTH, height=_HEIGHT).new_shape()
    shape.insert_text((72, 84), f"{chance.choice(_PLACES)} {chance.choice(_SENDERS)}", fontname="hebo", fontsize=17)
    shape.insert_text((72, 110), "Student Services Referral Form", fontsize=14)
    if marker:
        shape.insert_text((72, 136), f"Reference {marker}", fontsize=12)
    for row, (label, value) in enumerate(fields.items()):
        baseline = 176 + 26 * row
        shape.insert_text((72, baseline), f"{label}:", fontname="hebo", fontsize=11)
        shape.insert_text((210, baseline), value, fontsize=12)
        shape.draw_line((205, baseline + 7), (540, baseline + 7))
    shape.insert_text((72, 410), "Reason for the request", fontname="hebo", fontsize=12)
    shape.insert_text(
        (72, 434), chance.sample(_NOTES, chance.randint(8, 10)), fontname="tiro", fontsize=12, lineheight=1.6
    )
    shape.insert_text((72, 670), "I agree that this form may be shared with the service named above.", fontsize=11)
    shape.insert_text((72, 736), f"Sample with invented data. {footer}", fontsize=10)
    shape.finish(width=0.6)
    shape.commit()
    return document


def _scanned(page: pymupdf.Page, chance: random.Random, dpi: int) -> Image.Image:
    """Slightly askew, with a little dust."""
    matrix = pymupdf.Matrix(dpi / 72, dpi / 72).prerotate(chance.uniform(-0.6, 0.6))
    pixmap = page.get_pixmap(matrix=matrix, colorspace=pymupdf.csGRAY)
    image = Image.new("L", (_WIDTH * dpi // 72, _HEIGHT * dpi // 72), 255)
    image.paste(Image.frombytes("L", (pixmap.width, pixmap.height), pixmap.samples))
    for _ in range(40):
        image.putpixel((chance.randrange(image.width), chance.randrange(image.height)), 0)
    return image


def _worn(image: Image.Image, chance: random.Random, dpi: int) -> Image.Image:
    """A copy of a copy: the small print breaks up, and the headings survive."""
    grain = _WIDTH * 100 // 72, _HEIGHT * 100 // 72
    noise = Image.frombytes("L", grain, chance.randbytes(grain[0] * grain[1])).resize(
        image.size, Image.Resampling.BILINEAR
    )
    blurred = image.filter(ImageFilter.GaussianBlur(min(dpi / 130, dpi / 100 - 0.45)))
    worn = ImageChops.add(blurred, noise.point(lambda value: value * 0.75), offset=-120)
    worn.paste(image.crop((0, 0, image.width, 150 * dpi // 72)))
    return worn


def _add_bilevel_page(document: pymupdf.Document, image: Image.Image) -> None:
    bilevel = image.point(lambda value: 255 if value > 135 else 0, "1")
    page = document.new_page(width=_WIDTH, height=_HEIGHT)
    xref = document.get_new_xref()
    header = f"/Width {bilevel.width}/Height {bilevel.height}/ColorSpace/DeviceGray/BitsPerComponent 1"
    document.update_object(xref, f"<</Type/XObject/Subtype/Image{header}>>")
    document.update_stream(xref, bilevel.tobytes())
    page.insert_image(page.rect, xref=xref, keep_proportion=False)
