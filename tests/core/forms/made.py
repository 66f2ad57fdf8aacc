"""A form of two pages and a third of instructions, and pages as a reader would give them."""

from paperseal.core.forms.copies import FormPages
from paperseal.core.forms.definition import Area, Blank, BlankPage, FormDefinition, FormField, Group
from paperseal.core.pages import FieldReading, FormPage, Page, Word


def row(number, left=0.2, right=0.6):
    return left, number / 10, right, number / 10 + 0.03


def field(name, kind="text", pages=(0,), at=1, **rest):
    return FormField(name=name, kind=kind, areas=[Area(page=page, box=row(at)) for page in pages], **rest)


OPTIONS = {"Yes": row(5, 0.2, 0.23), "No": row(5, 0.4, 0.43)}
FIELDS = (
    field("name", pages=(0, 1), required=True),
    field("born", at=2, type="date", date_order="mdy"),
    field("bus", "box", at=3),
    field("walk", "box", at=4),
    FormField(name="consent", kind="choice", areas=[Area(page=1, box=box, option=key) for key, box in OPTIONS.items()]),
    field("signed", "signature", pages=(1,), at=6),
)
PAGES = (BlankPage(width=612, height=792),) * 3
FORM = FormDefinition(
    name="trip",
    blank_sha256="a" * 64,
    template_sha256="b" * 64,
    pages=PAGES,
    fields=FIELDS,
    groups=[Group(name="travel", boxes=("bus", "walk"))],
)
BLANK = Blank(
    pages=PAGES,
    fields=[
        field(name, kind, pdf_name=name)
        for name, kind in (("form[0].f1[0]", "text"), ("form[0].f2[0]", "text"), ("c1", "box"), ("c2", "box"))
    ],
)
GOOD = {"name": "Maya Ito", "born": "03/04/2015", "bus": True, "walk": False, "consent": "Yes", "signed": True}


def form_page(number, doubtful=(), source="ocr", **values):
    readings, words = [], []
    for line, each in enumerate(FORM.fields_on(number)):
        value, box, in_doubt = (GOOD | values)[each.name], each.areas[0].box, each.name in doubtful
        options = OPTIONS if each.kind == "choice" else {}
        facts = {"confidence": 90, "doubtful": in_doubt, "source": source}
        readings.append(FieldReading(name=each.name, kind=each.kind, value=value, box=box, options=options, **facts))
        texts = [("☒" if key == value else "☐", at) for key, at in options.items()]
        if each.kind in ("text", "box"):
            texts = [(text, box) for text in (value.split() if each.kind == "text" else "☒" if value else "☐")]
        label = (0.05, box[1], 0.15, box[3])
        words.append(Word(text=f"{each.name}:", box=label, confidence=99, line=line, source="ocr"))
        words += [Word(text=text, box=at, line=line, field=each.name, **facts) for text, at in texts]
    form = FormPage(name=FORM.name, version=FORM.version, page=number, fields=readings)
    plain = {"turn": 0, "confidence": 95, "blank": False, "separator": False, "unread": False, "engine": None}
    return Page(width=612, height=792, words=words, unread_regions=(), form=form, **plain)


def copies_in(*pages):
    """None stands for a page of something else."""
    found = FormPages({FORM.version: FORM}.__getitem__)
    for position, page in enumerate(pages):
        found.add(position, page and page.form)
    return list(found.copies())
