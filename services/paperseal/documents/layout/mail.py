"""An e-mail's headers, its text and its attachments."""

import codecs
import email
import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field
from email import errors, policy
from email.headerregistry import HeaderRegistry
from email.message import Message

from paperseal.core.media import HTML, MAIL, SUFFIXES, TEXT, type_claimed_by
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.inputs.encodings import text_of
from paperseal.documents.layout.blocks import BOLD, Attachment, Block, Content, Paragraph, Rule, Span, heading, text_in
from paperseal.documents.layout.plain import text_blocks
from paperseal.documents.layout.web import WebPage

# The others say how it travelled. They stay in the original.
_SHOWN_HEADERS = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject", "Message-ID")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")
_NO_NAME = "(no name)"
# What a mail program writes into the plain version in place of a link, a picture or a list's numbers.
_STAND_INS = re.compile(r"<[^<>\s]*>|\[(?:cid|image)[^\]\n]{0,200}\]|https?://\S+|^\s*[0-9]+[.)]", re.MULTILINE)
# An attached message is written out again as it came.
_POLICY = policy.default.clone(refold_source="none")
# As plain text. Read as a list of addresses, a header would lose whatever is none.
_AS_TEXT = HeaderRegistry(use_default_map=False)


@dataclass(frozen=True)
class _Text:
    text: str
    is_html: bool = False
    # It is meant to say the same as an HTML version.
    is_alternative: bool = False


@dataclass
class Mail:
    headers: list[tuple[str, str]] = field(default_factory=list)
    texts: list[_Text] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)


def parse_mail(data: bytes) -> Mail:
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = (text_of(data) or "").encode()  # An editor has saved it.
    mail = Mail()
    try:
        message = email.message_from_bytes(data.lstrip(), policy=_POLICY)
        given = [(name.lower(), "".join(value.splitlines())) for name, value in message.raw_items()]
        for name in _SHOWN_HEADERS:
            mail.headers += [(name, str(_AS_TEXT(name, value))) for each, value in given if each == name.lower()]
        _gather(message, mail, is_alternative=False)
    except (errors.MessageError, ValueError, LookupError, AttributeError, TypeError):
        raise Failure(Reason.INVALID_DOCUMENT) from None
    return mail


def mail_content(mail: Mail, *, max_pixels: int) -> Content:
    parts = {each.content_id: each.data for each in mail.attachments if each.content_id}
    body: list[Block] = []
    omissions, shown = list[str](), set[str]()
    for text in sorted(mail.texts, key=lambda each: each.is_alternative):
        if text.is_html:
            page = WebPage(max_pixels=max_pixels, parts=parts)
            content = page.content(text.text)
            body, omissions, shown = [*body, *content.blocks], omissions + content.omissions, shown | page.parts_shown
        elif not text.is_alternative:
            body += text_blocks(text.text)
        elif not _says_it_all(text_in(body), _STAND_INS.sub(" ", text.text)):
            body += [Rule(), heading("The plain-text version, which has other words:"), *text_blocks(text.text)]
    # Of two parts with one id, only the one that was drawn is in the text.
    attached = [
        each
        for each in mail.attachments
        if each.content_id not in shown or parts.get(each.content_id or "") is not each.data
    ]
    headers = mail.headers + ([("Attachments", ", ".join(each.name for each in attached))] if attached else [])
    top = [
        Paragraph([Span(f"{name}: ", BOLD), Span(" ".join(value.split()))], space_after=1) for name, value in headers
    ]
    return Content([*top, Rule(), *body], omissions, attached, title=dict(mail.headers).get("Subject", "").strip())


def _gather(part: Message, mail: Mail, *, is_alternative: bool) -> None:
    kind, name = part.get_content_type(), (part.get_filename() or "").strip()
    if any(isinstance(defect, errors.CloseBoundaryNotFoundDefect) for defect in part.defects):
        raise Failure(Reason.TRUNCATED)
    if kind in (MAIL, "message/global"):
        mail.attachments.append(Attachment(name or "Attached e-mail", _attached_message(part), MAIL))
    elif kind.startswith("message/") and part.is_multipart():  # A report, such as why a message came back.
        mail.texts += (_Text(text_of(each.as_bytes()) or "") for each in _members(part))
    elif part.is_multipart():
        members = _members(part)
        has_html = kind == "multipart/alternative" and any(each.get_content_type() == HTML for each in part.walk())
        # Before the first part, most programs only tell older ones that this is MIME.
        mail.texts += (
            [_Text(part.preamble)] if part.preamble and not re.search("MIME|multi-?part", part.preamble) else []
        )
        for member in members:
            _gather(member, mail, is_alternative=has_html and member.get_content_type() == TEXT)
        mail.texts += [_Text(part.epilogue)] if part.epilogue else []
    elif kind in _SIGNATURES:
        mail.headers.append(("Signature", "The message has a digital signature, which was not checked."))
    else:
        if encoding := _transfer_encoding(part):
            part.replace_header("Content-Transfer-Encoding", encoding)
        data, charset = part.get_payload(decode=True), part.get_content_charset()
        assert isinstance(data, bytes)
        is_body = not name and part.get_content_disposition() != "attachment"
        if (
            is_body
            and kind.startswith((TEXT, HTML, "multipart/"))
            and (text := declared_text(data, charset)) is not None
        ):
            mail.texts.append(_Text(text, kind == HTML, is_alternative))
        else:
            claimed = type_claimed_by(name) or (kind if kind in SUFFIXES and "." not in name else None)
            content_id = str(part.get("Content-ID", "")).strip("<> \t") or None
            mail.attachments.append(Attachment(name or f"{_NO_NAME} {kind}", data, claimed, charset, content_id))


def declared_text(data: bytes, charset: str | None) -> str | None:
    """By the sender's word, if the bytes bear it out. Programs that say Latin-1 mean Windows' superset of it."""
    with suppress(LookupError, ValueError):
        return data.decode("cp1252" if charset == "iso-8859-1" else charset or "ascii")
    return text_of(data)


def _members(part: Message) -> list[Message]:
    return [each for each in part.get_payload() if isinstance(each, Message)]


def _attached_message(part: Message) -> bytes:
    data = b"".join(each.as_bytes() for each in _members(part))
    # The standard forbids it, and some programs do it.
    return b64decode(data + b"==") if _transfer_encoding(part) == "base64" else data


def _transfer_encoding(part: Message) -> str:
    """Without the spaces or the comment after it, with which Python would not know it."""
    return re.split(r"[\s;(]", str(part.get("Content-Transfer-Encoding", "")).strip().lower())[0]


def _says_it_all(shown: str, plain: str) -> bool:
    """Whether every word of the plain version is shown, in its order."""
    rest = iter(_words(shown))
    return all(word in rest for word in _words(plain))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
