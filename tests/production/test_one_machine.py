"""The operator's commands on the local deployment: its own broker, a folder and SQLite."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from paperseal.tools.backup import create
from tests.checker import Told, check
from tests.faults.rig import Rig
from tests.harness import Deployment, digital_pdf, eventually


def test_doctor_before_the_first_start_makes_nothing(deploy, tmp_path):
    result = deploy(own_broker=True).cli("doctor", "api", PAPERSEAL_HOME=str(tmp_path / "new"))
    assert result.returncode == 0 and "made at the first start" in result.stdout
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("setting", "hint"),
    [
        ({"PAPERSEAL_KAFKA_USERNAME": "alone"}, "PAPERSEAL_KAFKA_PASSWORD"),
        ({"PAPERSEAL_KAFKA_CA_FILE": "/absent"}, "PAPERSEAL_KAFKA_CA_FILE"),
        ({"PAPERSEAL_DATABASE_URL": "mysql://me:secret@127.0.0.1/db"}, "postgresql://"),
    ],
)
def test_a_wrong_setting_is_named(deploy, setting, hint):
    result = deploy(own_broker=True).cli("views", "migrate", **setting)
    assert result.returncode == 1 and hint in result.stderr
    assert "secret" not in result.stderr and "Traceback" not in result.stderr


@pytest.fixture
def first(tmp_path):
    with Rig(tmp_path / "first", slots=1) as rig:
        yield rig


@pytest.mark.long
def test_rebuild_and_restore_a_backup_that_was_taken_while_jobs_ran(first, tmp_path, monkeypatch):
    told = {}

    def publish():
        (line,) = first.process(digital_pdf(tmp_path / "a.pdf"), out=tmp_path / "out")
        told["local", line["job_id"]] = Told("published")

    publish()
    with closing(sqlite3.connect(first.home / "views" / "views.db")) as db, db:
        assert db.execute("DELETE FROM files").rowcount
    assert first.cli("views", "rebuild").returncode == 0
    assert check(first.settings, told) == []

    assert first.cli("backup", "create", tmp_path / "earlier").returncode == 0
    # One job is acknowledged and has not been admitted; another comes and goes while the content is copied.
    client, cut_archive = first.client(), create.cut_archive
    with first.during("stall_admission"):
        waiting = client.submit([digital_pdf(tmp_path / "b.pdf")]).job_id
        told["local", waiting] = Told("published")

        def cut_then_submit(*arguments, **keywords):
            cuts = cut_archive(*arguments, **keywords)
            later.append(client.submit([digital_pdf(tmp_path / "c.pdf")]).job_id)
            eventually(lambda: client.status(later[0]).events)
            return cuts

        later = []
        monkeypatch.setattr(create, "cut_archive", cut_then_submit)
        create.create_backup(first.settings, tmp_path / "backup", wait_s=90, keys=True, earlier=tmp_path / "earlier")
    linked = [file.stat().st_nlink for file in (tmp_path / "backup" / "objects").glob("*/*")]
    assert linked.count(2) >= 5 and 1 in linked
    shutil.rmtree(tmp_path / "earlier")
    assert first.cli("backup", "verify", tmp_path / "backup").returncode == 0
    first.stop()
    new_home = {"PAPERSEAL_HOME": str(tmp_path / "second")}
    restored = first.cli("backup", "restore", tmp_path / "backup", **new_home)
    assert restored.returncode == 0, restored.stderr
    audit = first.cli("audit", "--trust", first.settings.trust_file, "--json", **new_home)
    assert audit.returncode == 0, audit.stdout + audit.stderr
    assert json.loads(audit.stdout)["findings"] == []
    second = Deployment(tmp_path / "second")
    try:
        client = second.start().client()
        assert client.wait(waiting).state == "published"
        assert {("local", job.job_id) for job in client.jobs()} == set(told)
        assert second.http().get(f"/v1/jobs/{later[0]}").status_code == 404
        assert check(second.settings, told) == []
    finally:
        second.stop()
