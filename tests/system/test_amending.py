"""A published job is opened for review again."""

import json
import re

import pytest

from paperseal.client import ApiError, Arrangement, Correction, Marks, Options
from paperseal.documents.forms.specimen import blank_form, filled_form
from tests.apps.api.reviewing import small_scan
from tests.harness import digital_pdf, pdftotext


def people(system):
    tenant = system.add_tenant(allow_skip_review=True)
    return system.client(tenant, subject="sender"), system.client(tenant, ["reviewer"], "checker")


def approved(reviewer, status, *decision, **more):
    status = reviewer.wait(status)
    return reviewer.wait(reviewer.approve(status.job_id, status.draft_sha256, *decision, **more))


def events(client, status):
    return client.request("GET", f"{status.status_url}/events").json()


def test_an_amendment_begins_as_its_parent_went_out_supersedes_it_and_outlives_it(system, tmp_path):
    sender, reviewer = people(system)
    files = [
        small_scan(tmp_path / "scan.pdf", "Referral for speech therapy"),
        digital_pdf(tmp_path / "b.pdf", "B", "C"),
    ]
    begun = sender.submit(files, Options(review=True), reference="CASE-7")
    with pytest.raises(ApiError, match="published"):
        sender.amend(sender.wait(begun).job_id)
    fixes = [Correction(page=0, word=0, text="Request"), Correction(page=0, word=2, text="speach")]
    parent = approved(reviewer, begun, fixes, Arrangement(documents=[[0, 1]], left_out=[2]))
    before = events(sender, parent)

    given_up = reviewer.wait(reviewer.amend(parent.job_id))
    assert (given_up.reason, sender.amend(parent.job_id).job_id) == ("amendment", given_up.job_id)
    reviewer.wait(reviewer.reject(given_up.job_id, given_up.draft_sha256, "Not needed"))
    assert sender.status(parent).superseded_by is None

    waiting = reviewer.wait(reviewer.amend(parent.job_id))
    assert reviewer.page(waiting.job_id, 0).text == "Request for speach therapy\n"
    assert reviewer.review(waiting.job_id).plan == Arrangement(documents=[[0, 1]], left_out=[2])
    with pytest.raises(ApiError, match="someone else"):
        sender.approve(waiting.job_id, waiting.draft_sha256)
    child = approved(
        reviewer, waiting, [Correction(page=0, word=2, text="speech")], Arrangement(documents=[[0], [1, 2]])
    )
    assert "pages_read" not in {each["kind"] for each in events(sender, child)}
    assert events(sender, parent) == before
    assert [(each.job_id, each.superseded_by) for each in sender.jobs(reference="CASE-7", state="published")] == [
        (child.job_id, None),
        (parent.job_id, child.job_id),
    ]
    with pytest.raises(ApiError, match=child.job_id):
        sender.amend(parent.job_id)

    with pytest.raises(ApiError, match=f"{given_up.job_id}.*{child.job_id}"):
        sender.act(parent.job_id, "erase")
    assert sender.act(parent.job_id, "erase", children="keep").erased
    grandchild = approved(reviewer, sender.amend(child.job_id))
    verified = sender.download_verified(grandchild, tmp_path / "out", system.settings.trust_file)
    assert pdftotext(tmp_path / "out/output-1.pdf").strip() == "Request for speech therapy"
    assert verified.manifest["predicate"]["parent"] == {
        "job": child.job_id,
        "relation": "amends",
        "manifestSha256": child.manifest_sha256,
        "submitter": "sender",
    }
    assert sender.details(grandchild.job_id).file_names == ("scan.pdf", "b.pdf")


def test_erasing_with_the_children_takes_every_generation_or_nothing(system, tmp_path):
    sender, reviewer = people(system)
    (tmp_path / "chat.txt").write_text("A chat with Maya Okonkwo\n")
    parent = sender.wait(sender.submit([tmp_path / "chat.txt"]))
    child = approved(reviewer, sender.amend(parent.job_id))
    assert [file.name for file in child.outputs[0].files] == [file.name for file in parent.outputs[0].files]
    copy = reviewer.wait(reviewer.redact(child.job_id, Marks(phrases=["Maya Okonkwo"])))
    assert [file.form for file in copy.outputs[0].files] == ["pdf", "text", "words"]
    sender.act(copy.job_id, "hold")
    with pytest.raises(ApiError, match=f"legal hold on {copy.job_id}"):
        sender.act(parent.job_id, "erase", children="erase")
    assert not any(each.erased for each in sender.jobs())
    sender.act(copy.job_id, "release")
    sender.act(parent.job_id, "erase", children="erase")
    assert [each.erased for each in sender.jobs()] == [True] * 3


def test_an_amended_field_replaces_its_row_in_the_export(system, tmp_path):
    sender, reviewer = people(system)
    (tmp_path / "blank.pdf").write_bytes(blank_form())
    (tmp_path / "filled.pdf").write_bytes(filled_form(scanned=False))
    sender.add_form("plan", tmp_path / "blank.pdf")
    parent = sender.wait(sender.submit([tmp_path / "filled.pdf"], Options(skip_review=True)))
    child = approved(reviewer, sender.amend(parent.job_id), [Correction(page=0, field="medication", text="Insulin")])
    copy = reviewer.wait(reviewer.redact(child.job_id, Marks(fields=["student_name", "medication"])))
    sender.export_fields("plan", tmp_path / "plan.csv")
    _, row = (tmp_path / "plan.csv").read_text().splitlines()
    assert child.job_id in row and "Insulin" in row
    sender.download(copy, tmp_path / "copy")
    left = pdftotext(tmp_path / "copy/output-1.pdf")
    assert [each in left for each in ("Maya", "Insulin", "Student name", "Heron Bay")] == [False, False, True, True]


def test_the_commands_pick_their_own_tokens(system, tmp_path):
    (job,) = system.process(digital_pdf(tmp_path / "a.pdf", "One", "Two"), out=tmp_path)
    child = re.search("[0-9a-f]{32}", system.cli("amend", job["dir"]).stdout)[0]
    assert system.cli("review", child, "--approve", "--leave-out", "1").returncode == 0
    made = system.cli("redact", child, "--box", "1:0.5,0.5,0.6,0.6", "--out", tmp_path, "--json")
    assert pdftotext(f"{json.loads(made.stdout)['dir']}/output-1.pdf").strip() == "Two"
    refused = system.cli("erase", job["job_id"])
    assert child in refused.stderr and "--with-children" in refused.stderr
    assert f"{child}, which amends it, is erased" in system.cli("erase", job["job_id"], "--with-children").stdout
