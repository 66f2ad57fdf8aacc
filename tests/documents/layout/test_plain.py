import pytest

from paperseal.core.reasons import Failure

LETTER = "Dear Dr Müller,\r\nplease see Ana Gutiérrez about the “gems” that cost €49.99 last week.\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_comes_out_the_same_however_notepad_saved_it(lay, encoding):
    assert lay("note.txt", LETTER.encode(encoding)).text == LETTER.replace("\r", "")


def test_whatsapps_invisible_marks_do_not_get_into_its_words(lay):
    line = "\u200e[3/10/26, 10:41:00\u202fAM] ~\u202fZoë: \u200eimage omitted @\u2068Ali\u2069"
    assert lay("_chat.txt", line).text == "[3/10/26, 10:41:00 AM] ~ Zoë: image omitted @Ali\n"


@pytest.mark.parametrize(
    "saved",
    [
        'id,body\n007,"5,000 gems; ""now"""\n',
        'id;body\r\n007;"5,000 gems; ""now"""\r\n;\r\n',
        '\ufeffsep=;\r\nid;body\r\n007;"5,000 gems; ""now"""',
        'id\tbody\n\n007\t5,000 gems; "now"\n',
    ],
)
def test_a_table_comes_out_the_same_however_excel_saved_it(lay, saved):
    laid = lay("tickets.csv", saved)
    assert laid.text == 'id body\n007 5,000 gems; "now"\n'
    assert laid.word("body").box[0] == laid.word("5,000").box[0]


def test_a_table_that_is_too_wide_names_each_value(lay):
    rows = [[f"Heading{n}" for n in range(30)], [f"value{n}" if n != 1 else "" for n in range(30)]]
    text = lay("tickets.csv", "\n".join(map(",".join, rows))).text
    assert "Heading1\n" in text and "Heading0: value0\nHeading2: value2\n" in text


def test_json_keeps_every_key_and_number_as_written(lay):
    export = r"""{"messages": [{"id": 1091115849500336229, "content": "a\nb \ud83d\ude4f", "fee": 49.90, "fee": null,
        "author": {"name": "L\u00fcsh", "roles": [{"name": "Crew"}]}, "tags": ["x", 1], "embeds": []}], "count": 1}"""
    assert lay("discord.json", export).flat == (
        "messages: id: 1091115849500336229 · content: a b 🙏 · fee: 49.90 · fee: null · author.name: Lüsh · "
        "author.roles: name: Crew tags: x | 1 · embeds: [] count: 1"
    )
    assert lay("lines.jsonl", '{"a": 1}\n{"a": 2}\n').text == "a: 1\na: 2\n"


@pytest.mark.parametrize(("name", "text"), [("cut.json", '{"a": [1, 2'), ("odd.csv", 'a,b\n1,"never closed')])
def test_a_file_that_does_not_parse_is_shown_as_text(lay, name, text):
    assert lay(name, text).text == text + "\n"


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [("a.txt", " \r\n", "empty_file"), ("a.json", "[" * 10**5, "too_complex")],
    ids=["blank", "deep"],
)
def test_refusals(lay, name, text, reason):
    with pytest.raises(Failure, match=reason):
        lay(name, text)
