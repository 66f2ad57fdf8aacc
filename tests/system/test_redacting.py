"""A redacted copy, as other programs than ours see it."""

import json
import subprocess
from collections import Counter

import pymupdf
import pytest
from PIL import Image

from paperseal.client import ApiError, Correction, Marks, Options, WordAt
from paperseal.core.record import digest
from paperseal.infra.storage import layout
from tests import samples
from tests.apps.api.reviewing import small_scan
from tests.harness import digital_pdf, pdftotext

NAME = "Maya Okonkwo"
LINES = (f"Referral of {NAME} for therapy", "The student follows spoken directions well", f"Signed for {NAME}")


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def tesseract(picture):
    return run("env", "OMP_THREAD_LIMIT=1", "tesseract", picture, "-", "--psm", "11")


def packet(path):
    """The name is on each kind of page, and in every other place that a PDF has for one."""
    scan = samples.picture(LINES)
    skewed = samples.noisy(scan.rotate(3, Image.Resampling.BICUBIC, fillcolor=255), 6)
    document = samples.filled_form(pupil=NAME, reason="Speech therapy")
    document.insert_pdf(samples.digital(LINES))
    document.insert_pdf(samples.scanned(scan, scan.rotate(90, expand=True)))
    document.insert_pdf(samples.scanned(skewed, kind="JPEG"))
    document.insert_pdf(samples.digital(LINES), rotate=90)
    document[1].add_text_annot((300, 150), f"Ask {NAME}")
    document.set_toc([[1, NAME, 1]])
    document.set_metadata({"title": NAME})
    document.embfile_add(f"{NAME}.txt", NAME.encode())
    document.save(path)
    return path


@pytest.fixture
def client(system):
    return system.client(system.add_tenant(allow_skip_review=True))


def test_a_copy_holds_the_name_in_no_text_pixel_object_or_digest(system, client, tmp_path):
    file = packet(tmp_path / f"{NAME}.pdf")
    parent = client.wait(client.submit([file], Options(skip_review=True, split="1-6"), reference=NAME))
    marks = Marks(phrases=[NAME.upper()])
    found = Counter(each.page for each in client.preview_redaction(parent.job_id, marks).found)
    assert found == {1: 1, 2: 3, 3: 2, 4: 2, 5: 2, 6: 2}, "page 2 has the name in a comment too"
    copy = client.wait(client.redact(parent.job_id, marks))
    assert (copy.state, client.redact(parent.job_id, marks).job_id) == ("published", copy.job_id)
    verified = client.download_verified(copy, out := tmp_path / "copy", system.settings.trust_file)
    facts = verified.manifest["predicate"]
    assert (facts["submitter"], facts["parent"]["manifestSha256"]) == ("tester", parent.manifest_sha256)
    assert facts["parent"]["removed"] == {"areas": 12, "pages": 6}

    pages = pdftotext(out / "output-1.pdf").split("\f")[:-1]
    assert ["therapy" in each and "Maya" not in each and "konk" not in each for each in pages] == [True] * 6
    run("pdfimages", "-png", out / "output-1.pdf", tmp_path / "image")
    pictures = sorted(tmp_path.glob("image-*"))
    seen = list(map(tesseract, pictures))
    assert ["therapy" in each or "spoken" in each for each in seen] == [True] * 6
    assert not [each for each in seen if "May" in each or "konk" in each]
    with pymupdf.open(out / "output-1.pdf") as pdf:
        assert not (
            pdf.get_toc() or pdf.embfile_count() or pdf.metadata["title"] or pdf.is_form_pdf or pdf.has_annots()
        )
        assert len({font[0] for page in pdf for font in page.get_fonts()}) == 1

    digests = [*parent.inputs, *(each.sha256 for each in parent.outputs[0].files), digest(NAME.encode())]
    evidence = json.dumps([client.request("GET", f"{copy.status_url}/events").json(), verified.manifest])
    client.act(parent.job_id, "erase", children="keep")
    held = [evidence.encode(), *(each.read_bytes() for each in out.glob("output-*")), *content_of(system, facts)]
    assert len(held) > 20
    assert not [each for each in ("okonkwo", *digests) for data in held if each.encode() in data.lower()]
    again = client.wait(client.redact(copy.job_id, Marks(words=[WordAt(page=1, word=0)])))
    client.download(again, out)
    assert [each in (out / "output-1.txt").read_text() for each in ("Claim", "form")] == [False, True]


def content_of(system, facts):
    content = system.content.of(facts["tenant"], facts["job"])
    for each in system.objects.list(layout.job_folder(facts["tenant"], facts["job"])):
        yield content.get_named(*each.key.rpartition("/")[2].removesuffix(".enc").split("-"))


def test_a_name_that_only_the_pixels_hold_is_caught_and_no_copy_goes_out(system, client, tmp_path):
    files = [digital_pdf(tmp_path / "a.pdf", f"About {NAME}"), small_scan(tmp_path / "b.pdf", f"{NAME} was here")]
    status = client.wait(client.submit(files, Options(review=True)))
    tenant = client.request("GET", f"{status.status_url}/events").json()[0]["tenant"]
    gone = [Correction(page=1, word=word, text="") for word in (0, 1)]
    parent = client.wait(system.client(tenant, subject="checker").approve(status.job_id, status.draft_sha256, gone))
    copy = client.wait(client.redact(parent.job_id, Marks(phrases=[NAME])))
    assert (copy.state, copy.reason, copy.outputs) == ("rejected", "redaction_incomplete", ())
    assert copy.message.startswith("Page 2: ")
    covered = Marks(phrases=[NAME], boxes=[{"page": 2, "box": (0.05, 0.2, 0.345, 0.37)}])
    assert client.wait(client.redact(parent.job_id, covered)).state == "published"


def test_the_command_lists_near_misses_and_never_makes_an_unchanged_copy(system, tmp_path):
    file = digital_pdf(tmp_path / "a.pdf", "Jon Marsh met Jon Marsch", "Marsh, Jon")
    (job,) = system.process(file, "--split", "every:1", out=tmp_path)
    redact = "redact", job["job_id"], "--out", tmp_path / "out", "--text", "Jon Marsh"
    refused = system.cli(*redact, "--text", "Nobody")
    assert (refused.returncode, 'Nothing matches "Nobody"' in refused.stderr) == (1, True)
    assert '2  output 1, page 1: Jon Marsch  (near miss of "Jon Marsh")' in refused.stdout
    for marks in (Marks(), Marks(phrases=["Jon Marsh", "Nobody"])):
        with pytest.raises(ApiError) as raised:
            system.client().redact(job["job_id"], marks)
        assert raised.value.code == "no_match"
    with pytest.raises(ApiError, match="may not redact"):
        system.client(roles=["submitter"]).redact(job["job_id"], Marks(phrases=["Jon"]))
    assert system.client().status(job["job_id"]).children == ()

    assert system.cli(*redact, "--spare", "2").returncode == 0
    (folder,) = (tmp_path / "out").iterdir()
    assert [pdftotext(each).split() for each in sorted(folder.glob("*.pdf"))] == [["met", "Jon", "Marsch"], []]
