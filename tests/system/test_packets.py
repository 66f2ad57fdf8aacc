"""Merging and splitting, from the command line to the signed page map."""

import json
from pathlib import Path

import pymupdf
import pytest

from paperseal.documents.specimens import scan
from paperseal.evidence.verify import verify_folder
from tests.harness import digital_pdf, pdftotext


def texts(line):
    files = sorted(Path(line["dir"]).glob("output-*.pdf"), key=lambda path: int(path.stem.split("-")[1]))
    return [" ".join(pdftotext(each).split()) for each in files]


def page_map(system, line):
    return verify_folder(Path(line["dir"]), system.trust).manifest["predicate"]["pageMap"]


@pytest.mark.long
def test_a_merge_of_200_inputs_and_a_split_into_200_outputs(system, tmp_path):
    files = [digital_pdf(tmp_path / f"letter {number}.pdf", f"Letter {number}") for number in range(200)]
    (merged,) = system.process(*files, "--merge", out=tmp_path)
    with pymupdf.open(Path(merged["dir"], "output-1.pdf")) as pdf:
        assert pdf.get_toc() == [[1, file.name, number] for number, file in enumerate(files, 1)]
    (split,) = system.process(Path(merged["dir"], "output-1.pdf"), "--split", "every:1", "--expect", 200, out=tmp_path)
    assert texts(split) == [f"Letter {number}" for number in range(200)]
    assert page_map(system, split)["outputs"][199] == [{"input": 0, "first": 200, "last": 200}]


def test_a_bundle_of_pictures_and_pdfs_with_and_without_ocr(system, tmp_path):
    for name, word in (("screenshot.png", "Zanzibar"), ("receipt.jpg", "Marrakesh")):
        with pymupdf.open(stream=scan(1, seed=3, marker=word)) as pdf:
            pdf[0].get_pixmap(dpi=150).save(tmp_path / name)
    files = [tmp_path / "screenshot.png", digital_pdf(tmp_path / "letter.pdf", "Timbuktu"), tmp_path / "receipt.jpg"]
    (read,) = system.process(*files, "--merge", out=tmp_path)
    pages = Path(read["dir"], "output-1.txt").read_text().split("\f")
    assert all(word in page for word, page in zip(["Zanzibar", "Timbuktu", "Marrakesh"], pages, strict=True))
    (unread,) = system.process(*files, "--merge", "--no-ocr", out=tmp_path)
    assert (texts(unread), unread["pages"]) == (["Timbuktu"], 3)


def test_pages_outside_the_ranges_are_in_the_signed_map(system, tmp_path):
    (line,) = system.process(digital_pdf(tmp_path / "a.pdf", *"ABCDE"), "--split", "1-2,4-5", out=tmp_path)
    assert texts(line) == ["A B", "D E"]
    assert page_map(system, line)["setAside"] == [{"input": 0, "page": 3, "reason": "not_in_split"}]


def test_blank_pages_are_flagged_and_dropped_only_as_separators(system, tmp_path):
    file = digital_pdf(tmp_path / "a.pdf", "First", "", "Second")
    (whole,) = system.process(file, out=tmp_path)
    words = json.loads(Path(whole["dir"], "output-1.words.json").read_text())
    assert [page["blank"] for page in words["pages"]] == [False, True, False]
    assert page_map(system, whole)["blank"] == [{"input": 0, "first": 2, "last": 2}]
    (split,) = system.process(file, "--split", "blank", out=tmp_path)
    assert texts(split) == ["First", "Second"]
    assert page_map(system, split)["setAside"] == [{"input": 0, "page": 2, "reason": "blank"}]


def test_separator_sheets_split_and_a_missed_one_goes_to_review(system, tmp_path):
    assert system.cli("separator", "--out", tmp_path / "sheet.pdf").returncode == 0
    with pymupdf.open(tmp_path / "sheet.pdf") as sheet:
        sheet[0].get_pixmap(dpi=120).save(tmp_path / "sheet.png")
    files = [
        digital_pdf(tmp_path / "a.pdf", "First"),
        tmp_path / "sheet.png",
        digital_pdf(tmp_path / "b.pdf", "Second"),
    ]
    (right,) = system.process(*files, "--merge", "--split", "barcode", "--expect", 2, out=tmp_path)
    assert texts(right) == ["First", "Second"]
    assert page_map(system, right)["setAside"] == [{"input": 1, "page": 1, "reason": "separator"}]
    (wrong,) = system.process(*files, "--merge", "--split", "barcode", "--expect", 3, "--no-review", out=tmp_path)
    assert (wrong["state"], wrong["reason"]) == ("needs_review", "unexpected_document_count")


def test_a_bad_file_in_a_merge_is_named(system, tmp_path):
    (tmp_path / "second.pdf").touch()
    (line,) = system.process(digital_pdf(tmp_path / "a.pdf"), tmp_path / "second.pdf", "--merge", out=tmp_path)
    assert (line["reason"], line["message"].split(":")[0]) == ("empty_file", "second.pdf")


@pytest.mark.parametrize(
    ("policy", "arguments", "reason"),
    [
        ({"max_pages": 5}, ["--merge"], "too_many_pages"),
        ({"max_bytes": 2000}, ["--merge"], "too_large"),
        ({"max_outputs": 5}, ["--merge", "--split", "every:1"], "too_many_outputs"),
        ({"media_types": '["image/png"]'}, ["--merge"], "media_type_not_allowed"),
        ({}, ["--merge", "--split", "1-7"], "split_out_of_range"),
    ],
)
def test_limits_hold_for_the_whole_job(system, tmp_path, policy, arguments, reason):
    files = [digital_pdf(tmp_path / f"{name}.pdf", *"ABC") for name in "ab"]
    token = system.token(system.add_tenant(**policy))
    result = system.cli("process", *files, *arguments, "--out", tmp_path, "--json", PAPERSEAL_TOKEN=token)
    assert (result.returncode, json.loads(result.stdout)["reason"]) == (1, reason)


def test_pages_that_are_left_out_are_said_aloud(system, tmp_path):
    file = digital_pdf(tmp_path / "seven.pdf", *(f"Page {number}" for number in range(1, 8)))
    said = system.cli("process", file, "--split", "2-3,4,5-6", "--out", tmp_path / "out").stdout
    assert "published, 5 pages in" in said and "Left out: pages 1, 7 (not in the split)." in said
    (line,) = system.process(file, "--split", "2-3,4,5-6", out=tmp_path / "out")
    expected = [{"input": 0, "page": page, "reason": "not_in_split"} for page in (1, 7)]
    assert line["left_out"] == expected == system.http().get(f"/v1/jobs/{line['job_id']}").json()["left_out"]
    trust, report = system.settings.trust_file, tmp_path / "report.html"
    assert "Left out:  pages 1, 7 (not in the split)" in system.cli("verify", line["dir"], "--trust", trust).stdout
    system.cli("provenance", file, "--trust", trust, "--html", report)
    assert "pages 1, 7 (not in the split)" in report.read_text()


def test_review_can_be_asked_for_and_a_split_that_finds_no_separator_gets_it(system, tmp_path):
    file = digital_pdf(tmp_path / "two.pdf", "One pupil", "Another pupil")
    asked = (["--review"], ["--split", "barcode"], ["--split", "barcode", "--expect", "1"])
    reasons = [system.process(file, *each, out=tmp_path / "out")[0]["reason"] for each in asked]
    assert reasons == ["review_asked", "no_separator", None]
