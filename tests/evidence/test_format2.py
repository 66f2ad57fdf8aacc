"""format2/ is frozen: bundles, an export and an evidence topic as format 2 stored them. Never make it again."""

import base64
import json
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from paperseal.apps.projector.fold import ViewUpdate
from paperseal.cli import app
from paperseal.evidence.entries import Entry
from paperseal.evidence.report import report_of
from paperseal.evidence.verify import MANIFEST, verify_folder
from paperseal.infra.kafka.evidence import read_record
from paperseal.infra.runtime.config_files import read_trust, read_witnesses
from paperseal.infra.views import queries
from paperseal.infra.views.database import connect, migrate
from scripts import verify_standalone

GOLDEN = Path(__file__).with_name("format2")
TRUST, WITNESSES = read_trust(GOLDEN / "trust.json"), GOLDEN / "witnesses.toml"
# Each bundle, and a sentence of its report.
BUNDLES = {
    "form": "the registered form “plan”",
    "amendment": "changed which pages go into which document and turned 1 page",
    "redaction": "reviewer chose 1 place on 1 page to black out",
    "chat": "“chat.txt” was a text file laid out as 1 page",
    "upstream": "The sender&#39;s key",
}


@pytest.mark.parametrize("name", BUNDLES)
def test_a_bundle_verifies_with_its_witness(name):
    verified = verify_folder(GOLDEN / name, TRUST, evidence_only=name != "chat", witnesses=read_witnesses(WITNESSES))
    assert verified.uncovered == () and BUNDLES[name] in report_of([verified], TRUST)
    verify_standalone.verify(
        GOLDEN / name, json.loads((GOLDEN / "trust.json").read_bytes()), tomllib.loads(WITNESSES.read_text())
    )


def test_the_export_passes_the_audit_with_its_access_log():
    files = {"--trust": "trust.json", "--export": "export.jsonl", "--witnesses": WITNESSES}
    said = CliRunner().invoke(app, ["audit", *(f"{option}={GOLDEN / file}" for option, file in files.items())]).output
    assert all(each in said for each in ("witnessed by witness.example", "all there, unchanged", "The audit passed"))


def test_a_replay_of_the_topic_gives_the_very_same_manifests(tmp_path):
    values = (base64.b64decode(json.loads(line)["value"]) for line in (GOLDEN / "topic.jsonl").read_text().splitlines())
    migrate(views := connect(f"sqlite:///{tmp_path}/views.db"))
    with views.begin() as db:
        batch = ViewUpdate(db)
        for entry in (record for value in values if isinstance(record := read_record(value, TRUST), Entry)):
            batch.add(entry, 0)
        batch.write()
        for name in BUNDLES:
            job = verify_folder(GOLDEN / name, TRUST, evidence_only=True).job
            assert queries.manifest(db, job.tenant, job.id) == (GOLDEN / name / MANIFEST).read_bytes()
