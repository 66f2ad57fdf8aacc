import pytest

from paperseal.cli.watching.arrivals import PATIENCE, Arrivals
from tests.harness import digital_pdf
from tests.laying import mail, picture


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    return folder


def looker(inbox, *, merge=False, notes=None):
    arrivals = Arrivals(
        inbox, out=inbox / "out", merge=merge, settle_s=1, note=(notes if notes is not None else []).append
    )

    def look(now):
        found = arrivals.complete(now, is_known=lambda _: False)
        return {each.name: [file.name for file in each.files] for each in found}

    return look


def test_a_file_is_sent_only_once_it_has_stopped_changing(inbox):
    look = looker(inbox)
    (inbox / "chat.txt").write_text("one")
    assert look(0) == {}
    (inbox / "chat.txt").write_text("one two")
    assert (look(5), look(5.5), list(look(6))) == ({}, {}, ["chat.txt"])


def test_a_file_that_lacks_its_end_waits_and_is_then_sent_to_be_refused(inbox, tmp_path):
    whole = {
        "a.pdf": digital_pdf(tmp_path / "a.pdf").read_bytes(),
        "b.png": picture(),
        "c.eml": bytes(mail("Hello", ("a.txt", bytes(900)))),
        "d.json": b'{"a": "some words that go on and on"}',
        "e.jpg": picture("JPEG"),
    }
    for name, data in whole.items():
        (inbox / f"whole-{name}").write_bytes(data)
        (inbox / f"half-{name}").write_bytes(data[: len(data) // 2])
    (inbox / "empty.pdf").touch()
    (inbox / "sized.txt").write_bytes(b"start" + bytes(9000))
    look = looker(inbox)
    look(0)
    assert list(look(2)) == [f"whole-{name}" for name in whole]
    assert len(look(PATIENCE)) == 12


def test_subfolders_merge_in_natural_order_without_results_temporary_files_or_links(inbox):
    for name in ("case/p10.txt", "case/p2.txt", "case/~$p2.docx", "loose.txt", "next.pdf.part", "out/x/output-1.txt"):
        (inbox / name).parent.mkdir(parents=True, exist_ok=True)
        (inbox / name).write_text("words")
    (inbox / "link.txt").symlink_to(inbox / "loose.txt")
    look = looker(inbox, merge=True, notes=(notes := []))
    look(0)
    assert [note.split()[0] for note in notes] == ["case/~$p2.docx", "link.txt", "next.pdf.part"]
    assert look(1) == {"case": ["p2.txt", "p10.txt"], "loose.txt": ["loose.txt"]}


def test_a_share_that_is_away_is_named_and_tried_again(inbox):
    look = looker(inbox / "share", notes=(notes := []))
    assert look(0) == {} and "cannot be read" in notes[0]
    (inbox / "share").mkdir()
    (inbox / "share" / "a.txt").write_text("words")
    assert (look(1), list(look(2))) == ({}, ["a.txt"])
