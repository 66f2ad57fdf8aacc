"""Registered forms, from a blank to fields, review, CSV and erasure."""

import base64
import csv
import json
import re
from pathlib import Path

import pymupdf
import pytest

from paperseal.client import ApiError, Correction
from paperseal.core.record import digest
from paperseal.documents.forms.specimen import VALUES, blank_form, filled_form
from paperseal.infra.storage.errands import Errand
from tests.harness import eventually, paused, pdftotext

MANUALS_FILE = re.search(r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/forms.md").read_text(), re.DOTALL)[1]


def written(path, *files, pages=None):
    if len(files) == 1 and pages is None:
        path.write_bytes(files[0])
        return path
    with pymupdf.open() as whole:
        for data in files:
            with pymupdf.open(stream=data) as part:
                part.bake()
                whole.insert_pdf(part)
        if pages:
            whole.select(pages)
        whole.save(path)
    return path


def values_of(copy):
    return {name: field.value for name, field in copy.fields.items()}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def predicate_in(folder):
    envelope = json.loads((folder / "evidence/manifest.dsse.json").read_text())
    return json.loads(base64.b64decode(envelope["payload"]))["predicate"]


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    return written(tmp_path_factory.mktemp("blank") / "blank.pdf", blank_form())


@pytest.fixture
def tenant(system):
    return system.add_tenant(allow_skip_review=True)


def test_a_form_goes_from_its_blank_to_a_spreadsheet(system, tenant, blank, tmp_path):
    remote = {"PAPERSEAL_URL": system.url, "PAPERSEAL_TOKEN": system.token(tenant)}
    (fields := tmp_path / "fields.toml").write_text("\ufeff" + MANUALS_FILE, newline="\r\n")
    filled = written(tmp_path / "maya.pdf", filled_form(VALUES | {"school": "=1+1"}, scanned=False))
    client = system.client(tenant)
    before = client.wait(client.submit(filled))
    keyed = client.submit(filled, idempotency_key="once")

    added = system.cli("forms", "add", "plan", blank, "--fields", fields, **remote)
    assert "plan is registered: 13 field(s) on 2 page(s)" in added.stdout, added.stderr
    version = added.stdout.split()[-1]
    assert digest(client.request("GET", f"/v1/forms/plan/versions/{version}").content) == version
    fields.write_text(client.fields_file("plan"))
    assert not client.add_form("plan", blank, fields).changed
    assert re.search(r"born +1 +date +mdy", system.cli("forms", "show", "plan", **remote).stdout)

    job = client.wait(client.submit(filled))
    assert job.job_id != before.job_id and client.fields(before) == {}
    assert client.submit(filled).job_id == job.job_id
    assert client.submit(filled, idempotency_key="once").job_id == keyed.job_id
    (copy,) = client.fields(job)[1]
    expected = {("born" if name == "date_of_birth" else name): value for name, value in VALUES.items()}
    assert values_of(copy) == expected | {"school": "=1+1", "room": ""}
    client.download_verified(job, out := tmp_path / "job", system.settings.trust_file)
    assert (out / "output-1.fields.json").exists()
    assert predicate_in(out)["forms"]["read"] == [{"name": "plan", "version": version, "outputs": [0]}]

    # The same paper, read again under a new version, is still one row.
    newer = client.add_form("plan", blank)
    again = client.wait(client.submit(filled))
    client.remove_form("plan")
    exported = system.cli("fields", "plan", "--csv", sheet := tmp_path / "plans.csv", **remote)
    assert "has 1 copy of plan" in exported.stdout, exported.stderr
    (row,) = rows_of(sheet)
    assert (row["job_id"], row["version"], row["file"]) == (again.job_id, newer.version, "maya.pdf")
    assert (row["student_id"], row["school"], row["extra_time"]) == ("\t0048213", "'=1+1", "true")
    client.act(again.job_id, "erase")
    client.export_fields("plan", sheet)
    assert [(row["job_id"], row["born (ISO)"]) for row in rows_of(sheet)] == [(job.job_id, "2014-03-17")]
    with pytest.raises(ApiError, match="erased"):
        client.fields(again)
    assert "Okonkwo" not in system.logs()


def test_a_correction_reaches_the_fields_the_text_and_the_pdf(system, tenant, blank, tmp_path):
    (fields := tmp_path / "fields.toml").write_text("[fields.medication]\nrequired = true\n")
    sender, reviewer = system.client(tenant, subject="sender"), system.client(tenant)
    sender.add_form("plan", blank, fields)
    job = sender.wait(sender.submit(written(tmp_path / "scan.pdf", filled_form())))
    assert (job.state, job.reason) == ("needs_review", "required_field_empty")
    assert "medication" in [check.name for check in reviewer.review(job.job_id).pages[0].fields]
    with pytest.raises(ApiError, match="takes yes or no"):
        reviewer.approve(job.job_id, job.draft_sha256, [Correction(page=0, field="quiet_room", text="5")])

    remote = {"PAPERSEAL_URL": system.url, "PAPERSEAL_TOKEN": reviewer.token}
    assert '= ""  It is required, and is empty.' in system.cli("review", job.job_id, **remote).stdout
    changes = ["--field", "medication=Salbutamol", "--field", "student_name=Mia Okafor", "--field", "2:consent=No"]
    decided = system.cli("review", job.job_id, "--approve", *changes, "--out", out := tmp_path / "job", **remote)
    assert decided.returncode == 0, decided.stderr
    (copy,) = reviewer.fields(job)[1]
    assert values_of(copy) == VALUES | {"medication": "Salbutamol", "student_name": "Mia Okafor", "consent": "No"}
    assert not any(field.doubtful or field.problems for field in copy.fields.values())
    for text in ((out / "output-1.txt").read_text(), pdftotext(out / "output-1.pdf")):
        assert "Salbutamol" in text and "Mia Okafor" in text and "Maya" not in text
    assert predicate_in(out)["review"]["correctionsSha256"]


def test_a_record_on_intake_is_read_against_the_forms_of_its_arrival(system, tenant, blank, tmp_path):
    client, upstream = system.client(tenant), system.upstream(tenant)
    first = client.add_form("plan", blank)
    other = filled_form(VALUES | {"student_name": "Liam Ito"}, scanned=False)
    packet = written(tmp_path / "two.pdf", filled_form(scanned=False), other, pages=[0, 1, 2])
    with paused(system, "admission"):
        # A producer cannot choose its register.
        submission = system.submission(tenant, packet, options={"skip_review": True}, forms_sha256="0" * 64)
        upstream.to_tenant("intake", tenant, submission).result()
        client.remove_form("plan")
    upstream.close()
    job = client.wait(eventually(lambda: next(client.jobs(), None)))
    whole, part = client.fields(job)[1]
    assert (whole.version, whole.pages, values_of(whole)) == (first.version, [1, 2], VALUES)
    assert (part.pages, part.missing_pages, part.fields["student_name"].value) == ([3], [2], "Liam Ito")
    assert part.fields["consent"].doubtful


def test_a_trial_keeps_nothing_and_a_bad_file_is_named(system, tenant, blank, tmp_path):
    client = system.client(tenant)
    (copy,) = client.try_form("plan", blank, on=written(tmp_path / "filled.pdf", filled_form(scanned=False)))
    assert values_of(copy) == VALUES
    (fields := tmp_path / "fields.toml").write_text("[fields.studnet_name]\nrequired = true\n")
    mistakes = {
        "cut short": (written(tmp_path / "cut.pdf", blank.read_bytes()[:1500]), None),
        "has no fields": (written(tmp_path / "flat.pdf", blank_form(fillable=False)), None),
        "Did you mean student_name": (blank, fields),
        "of no type that is taken": (fields, None),
    }
    for said, files in mistakes.items():
        with pytest.raises(ApiError, match=said):
            client.add_form("plan", *files)
    assert (client.forms(), list(client.jobs())) == ([], [])
    assert not list(system.objects.list(f"tenants/{tenant}/jobs")) and not list(Errand.listed(system.content))
