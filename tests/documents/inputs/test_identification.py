import io
import zipfile

import pytest

from paperseal.core.media import type_claimed_by
from paperseal.core.reasons import Failure
from paperseal.documents.inputs.identification import identify
from tests.laying import mail, picture

PAGE = b"<!DOCTYPE html><html><body>Please sign in</body></html>"
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)


def zipped(*names):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "%PDF-1.7")
    return buffer.getvalue()


CASES = [
    ("chat.HTML", PAGE, "text/html"),
    ("chat.txt", PAGE, "text/plain"),
    ("notes.txt", b"The file starts with %PDF-1.7, she said", "text/plain"),
    ("notes.txt", b"From: me\nTo: you\n\nHello", "text/plain"),
    ("notes.txt", picture(), "image/png"),
    ("", bytes(mail("It starts with %PDF-1.7")), "message/rfc822"),
    ("letter.pdf", zipped("[Content_Types].xml", "word/document.xml"), type_claimed_by("a.docx")),
    ("report.pdf", PAGE, ("not_a_document", "web_page")),
    ("photo.jpg", PAGE.decode().encode("utf-16"), ("not_a_document", "web_page")),
    ("letter.docx", PAGE, ("not_a_document", "web_page")),
    ("", PAGE, ("not_a_document", "web_page")),
    ("report.pdf", b'{"error": "expired"}', ("not_a_document", "text")),
    ("notes.txt", bytes(range(256)) * 4, ("not_a_document", None)),
    ("chat.txt", zipped("a.pdf"), ("not_a_document", "archive")),
    ("a.csv", zipped("[Content_Types].xml", "xl/workbook.xml"), ("unsupported_content", "spreadsheet")),
    ("a.docx", OLE, ("unsupported_content", "old_office")),
    ("a.eml", OLE + "__substg1.0_".encode("utf-16-le"), ("unsupported_content", "outlook_message")),
    ("a.docx", OLE + "EncryptedPackage".encode("utf-16-le"), ("encrypted", None)),
    ("a.gif", picture("GIF"), ("unsupported_content", "other_picture")),
]


@pytest.mark.parametrize(("name", "data", "expected"), CASES, ids=range(len(CASES)))
def test_bytes_decide_and_a_name_only_tells_which_text(tmp_path, name, data, expected):
    (path := tmp_path / "file").write_bytes(data)
    try:
        found = identify(path, type_claimed_by(name))
    except Failure as failure:
        found = failure.reason, failure.seems
    assert found == expected
