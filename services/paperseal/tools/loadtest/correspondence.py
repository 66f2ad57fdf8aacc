"""Chat exports, letters and e-mail with invented words, for load tests and benchmarks."""

import csv
import html
import io
import json
import random
from collections.abc import Iterable
from email.message import EmailMessage

import docx

_PEOPLE = ("Zoë_77", "Mod_Illyria", "علي")
_PHRASES = (
    "I bought 5,000 gems and never got them.",
    "Sorry about that! What is your order number?",
    "Thanks 🙏 And your player ID, please?",
    "I can see the charge of $49.99.",
    "We will refund it within three days.",
    "شكرا جزيلا",
)


def chat_export(suffix: str, messages: int) -> bytes:
    """As ".txt", ".csv", ".json" or ".html"."""
    chance = random.Random(0)
    rows = [
        (f"10:{number % 60:02}", chance.choice(_PEOPLE), f"{' '.join(chance.sample(_PHRASES, 2))} Case {number}")
        for number in range(messages)
    ]
    if suffix == ".csv":
        csv.writer(table := io.StringIO()).writerows([("time", "author", "body"), *rows])
        return table.getvalue().encode("utf-8-sig")
    if suffix == ".json":
        listed = [{"timestamp": time, "author": {"name": name}, "content": said} for time, name, said in rows]
        return json.dumps({"messages": listed}).encode()
    if suffix == ".html":
        return "".join(f"<div><b>{name}</b> {time}<p>{html.escape(said)}</div>" for time, name, said in rows).encode()
    return "".join(f"[03/10/2026, {time}] {name}: {said}\n" for time, name, said in rows).encode()


def word_letter() -> bytes:
    letter = docx.Document()
    letter.sections[0].header.paragraphs[0].text = "Heron Bay Family Clinic"
    letter.add_heading("Referral")
    letter.add_paragraph("Please see this patient within two weeks.")
    letter.save(saved := io.BytesIO())
    return saved.getvalue()


def mail_with(attachments: Iterable[tuple[str, bytes]]) -> bytes:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "clinic@heron.example", "intake@fern.example", "Referral"
    message.set_content("Please see the attached.")
    for name, data in attachments:
        message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return bytes(message)
