import io
import zipfile

import docx
import pymupdf
import pytest
from docx.oxml import parse_xml

from paperseal.core.reasons import Failure
from tests.laying import picture

NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
    "m": "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "c": "http://schemas.openxmlformats.org/drawingml/2006/chart",
}


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def letter(*paragraphs):
    document, declared = docx.Document(), " ".join(f'xmlns:{name}="{uri}"' for name, uri in NAMESPACES.items())
    for at, xml in enumerate(paragraphs):
        document.element.body.insert(at, parse_xml(f"<w:p {declared}>{xml}</w:p>"))
    return saved(document)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_a_letter_shows_its_header_lists_tables_pictures_comments_and_footer(lay):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "MRN 00568930"
    document.sections[0].footer.paragraphs[0].text = "Fax 555-0177"
    document.add_heading("Referral", 1)
    document.add_paragraph("first", style="List Number")
    document.add_comment(document.add_paragraph("between").runs, "Check this", author="Park")
    document.add_paragraph("second", style="List Number")
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("lisinopril", "10 mg"), strict=True):
        cell.text = text
    document.add_page_break()
    document.add_picture(io.BytesIO(picture()))
    laid = lay("letter.docx", saved(document))
    assert [page.text.splitlines() for page in laid.pages] == [
        ["MRN 00568930", "Referral", "1. first", "between [comment 1]", "2. second", "lisinopril 10 mg"],
        ["[comment 1, by Park]", "Check this", "Fax 555-0177"],
    ]
    assert laid.omissions == []
    with pymupdf.open(laid.published()) as pdf:
        assert pdf[1].get_pixmap().pixel(70, 70) == (0, 0, 128)


TEXT_BOX = f"<w:txbxContent><w:p>{run('Allergic')}</w:p></w:txbxContent>"
TICKED = "<w:ffData><w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox></w:ffData>"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (run("50 ") + run("m", "<w:rFonts w:ascii='Symbol'/>") + run("g"), "50 μg"),
        ("<w:r><w:sym w:font='Wingdings' w:char='F0FE'/></w:r>" + run(" Yes"), "☒ Yes"),
        (f"<w:r><w:fldChar>{TICKED}</w:fldChar><w:instrText>FORMCHECKBOX</w:instrText></w:r>", "☒"),
        (run("10 mg", "<w:strike/>") + run(" 20 mg", "<w:strike w:val='0'/>"), "[struck out: 10 mg] 20 mg"),
        (run("10") + run("9", "<w:vertAlign w:val='superscript'/>"), "10⁹"),
        (f"<w:sdt><w:sdtContent><w:hyperlink>{run('Ana')}</w:hyperlink></w:sdtContent></w:sdt>", "Ana"),
        (
            f"{run('Dear ')}<w:r><mc:AlternateContent><mc:Choice>{TEXT_BOX}</mc:Choice><mc:Fallback>{TEXT_BOX}"
            f"</mc:Fallback></mc:AlternateContent></w:r>{run('Sir')}",
            "Dear Sir Allergic",
        ),
    ],
    ids=range(7),
)
def test_text_is_given_as_word_shows_it(lay, xml, text):
    laid = lay("letter.docx", letter(xml))
    assert (laid.flat, laid.omissions) == (text, [])


@pytest.mark.parametrize(
    ("xml", "named"),
    [
        ("<w:del><w:r><w:delText>secret</w:delText></w:r></w:del>", "tracked change deletes"),
        (f"<w:ins>{run('new')}</w:ins>", "tracked change inserts"),
        (run("secret", "<w:vanish/>"), "Hidden text"),
        ("<w:r><w:drawing><c:chart/></w:drawing></w:r>", "chart"),
        ("<m:oMath><m:r><m:t>secret</m:t></m:r></m:oMath>", "equation"),
        ("<w:r><w:sym w:font='Webdings' w:char='F021'/></w:r>", "symbol"),
    ],
    ids=range(6),
)
def test_what_is_not_shown_is_named(lay, xml, named):
    laid = lay("letter.docx", letter(run("Dear Sir"), xml))
    [omission] = laid.omissions
    assert named in omission and omission in laid.flat and "secret" not in laid.text


def test_a_file_that_is_cut_short_or_unpacks_past_the_limit_is_refused(lay):
    whole = letter(run("Dear Sir"))
    with pytest.raises(Failure, match="truncated"):
        lay("letter.docx", whole[:-500])
    with zipfile.ZipFile(buffer := io.BytesIO(whole), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/media/zeros.bin", bytes(101_000_000))
    with pytest.raises(Failure, match="too_large"):
        lay("letter.docx", buffer.getvalue())
