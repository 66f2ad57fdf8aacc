from functools import reduce

import pymupdf
import pytest

from paperseal.core.reasons import Failure
from paperseal.documents.layout.composition import attachments_of
from tests.laying import mail, picture


def pdf(*texts, **saving):
    with pymupdf.open() as document:
        for text in texts:
            document.new_page().insert_text((72, 100), text)
        return document.tobytes(**saving)


def test_each_attachment_follows_under_a_bookmark(lay):
    inner = mail("Earlier.", ("labs.csv", b"test,value\nWBC,7"), subject="Labs")
    laid = lay(
        "a.eml", mail("See these.", ("Überweisung.pdf", pdf("one", "two")), ("card.jpg", picture("JPEG")), inner)
    )
    assert laid.pages[0].text.splitlines() == [
        "From: park@riverside.example",
        "To: intake@lakeside.example",
        "Subject: Referral",
        "Attachments: Überweisung.pdf, card.jpg, Attached e-mail",
        "See these.",
    ]
    titles = [[1, "Referral", 1], [1, "Überweisung.pdf", 2], [1, "card.jpg", 4], [1, "Attached e-mail", 5]]
    assert laid.bookmarks() == [*titles, [2, "labs.csv", 6]]
    assert [laid.pages[at].text for at in (2, 5)] == ["two\n", "Attachment: labs.csv\ntest value\nWBC 7\n"]
    assert picture("JPEG") in laid.published().read_bytes()


@pytest.mark.parametrize(
    ("name", "data", "why"),
    [
        ("photos.zip", b"PK\x05\x06" + bytes(18), "it seems to be an archive"),
        ("report.pdf", b"<html><body>Sign in</body></html>", "it seems to be a web page"),
        ("locked.pdf", pdf("a", encryption=pymupdf.PDF_ENCRYPT_AES_256, user_pw="x"), "it needs a password"),
        ("half.pdf", pdf("a")[:400], "it is cut short"),
        ("none.txt", b"", "it is empty"),
        ("card.png", picture(), "the policy does not allow its type"),
    ],
    ids=range(6),
)
def test_an_attachment_that_cannot_be_shown_is_named(lay, name, data, why):
    allowed = ("message/rfc822", "application/pdf", "text/plain")
    laid = lay("a.eml", mail("Outer", mail("Inner", (name, data), ("good.pdf", pdf("good")))), media_types=allowed)
    [omission] = laid.omissions
    assert omission.startswith(f"In “Attached e-mail”: The attachment “{name}” is not shown: {why}")
    assert f"“{name}” is not shown" in laid.pages[1].text and laid.pages[2].text == "good\n"


def nested(depth):
    return reduce(lambda inner, _: mail("Forwarded", inner), range(depth), mail("First"))


def test_an_attachment_past_a_limit_refuses_the_whole_message(lay):
    assert len(lay("a.eml", nested(5)).pages) == 6
    for message, limits, reason in [
        (nested(6), {}, "too_complex"),
        (mail("Many", *[("a.txt", b"a")] * 201), {}, "too_complex"),
        (mail("Long", ("a.pdf", pdf("1", "2")), ("b.pdf", pdf("3"))), {"max_pages": 3}, "too_many_pages"),
        (mail("Large", ("a.png", picture())), {"max_pixels": 1000}, "too_many_pixels"),
        (bytes(mail("Cut", ("a.pdf", pdf("1"))))[:-200], {}, "truncated"),
    ]:
        with pytest.raises(Failure, match=reason):
            lay("a.eml", message, **limits)


def test_the_scanner_gets_every_attachment_decoded(tmp_path):
    inner = bytes(mail("Inner", ("a.exe", b"MZ\0inner")))
    (path := tmp_path / "a.eml").write_bytes(bytes(mail("Outer", ("b.bin", b"\0outer"), ("inner.eml", inner))))
    assert list(attachments_of(path)) == [b"\0outer", inner, b"MZ\0inner"]


@pytest.mark.parametrize(
    ("plain", "is_shown"), [("Dose: *10 mg* [cid:logo]", False), ("Dose: 20 mg", True), ("10 mg: Dose", True)]
)
def test_the_plain_version_is_shown_only_if_it_has_other_words(lay, plain, is_shown):
    message = mail(plain)
    message.add_alternative("<p>Dose: <b>10 mg</b></p><img src='cid:logo'>", subtype="html")
    message.get_payload()[1].add_related(picture(), "image", "png", cid="<logo>")
    laid = lay("a.eml", message)
    assert "Dose: 10 mg" in laid.text and (plain in laid.text) == is_shown
    assert (len(laid.pages), laid.omissions, "Attachments" in laid.text) == (1, [], False)


def test_headers_and_text_are_decoded_as_mail_programs_write_them(lay):
    message = (
        "From: Park, Helen <park@riverside.example> (Clínica)\r\n"
        "Subject: =?utf-8?q?Guti=C3=A9rrez?=\r\n =?utf-8?b?IPCfmY8=?=\r\n"
        "Date: yesterday\r\nContent-Type: text/plain; charset=iso-8859-1\r\n"
        "Content-Transfer-Encoding: Quoted-Printable \r\n"
        "\r\n=93Se=F1or=94 =80=\r\n5\r\n"
    )
    assert lay("1696321.M2", message).text.splitlines() == [
        "From: Park, Helen <park@riverside.example> (Clínica)",
        "Date: yesterday",
        "Subject: Gutiérrez 🙏",
        "“Señor” €5",
    ]
