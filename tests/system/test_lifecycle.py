"""The local deployment with its own broker: starting, stopping, being killed, and losing its parts."""

import json
import shutil
import stat
import subprocess
from pathlib import Path

import psutil
import pytest

from paperseal.infra.views.database import connect
from tests.checker import REBUILT, rows
from tests.harness import PAPERSEAL, digital_pdf, eventually


def processes_of(deployment):
    """Found by the home in their environment, so that an orphan would be found too."""
    found = psutil.process_iter(["environ", "status"])
    return [p for p in found if (p.info["environ"] or {}).get("PAPERSEAL_HOME") == str(deployment.home)]


def views_of(deployment):
    engine = connect(deployment.settings.database_url)
    try:
        return [rows(engine, table) for table in REBUILT]
    finally:
        engine.dispose()


@pytest.mark.long
def test_jobs_outlive_a_restart_a_kill_and_the_loss_of_the_views(deploy, tmp_path):
    local = deploy(own_broker=True)
    (first,) = local.process(digital_pdf(tmp_path / "a.pdf"), out=tmp_path)
    assert first["state"] == "published" and processes_of(local) == []
    assert local.cli("verify", first["dir"], "--trust", local.settings.trust_file).returncode == 0
    assert stat.S_IMODE(local.settings.key_file("ledger").stat().st_mode) == 0o600

    local.start()
    assert "already running" in local.cli("up").stderr
    family = psutil.Process(local.parent.pid).children(recursive=True)
    listening = {each.laddr.ip for p in family for each in p.net_connections() if each.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    promised = local.client().submit([digital_pdf(tmp_path / "b.pdf")]).job_id
    local.parent.kill()
    eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))

    local.start()
    assert local.client().wait(promised).state == "published"
    local.stop()
    before = views_of(local)
    shutil.rmtree(local.home / "views")
    assert local.cli("keys", "rotate", "projector").returncode == 0
    (again,) = local.process(tmp_path / "a.pdf", out=tmp_path / "again")
    assert views_of(local) == before
    manifests = [Path(each["dir"], "evidence", "manifest.dsse.json").read_bytes() for each in (first, again)]
    assert manifests[0] == manifests[1]
    assert local.cli("erase", first["job_id"]).returncode == 0
    assert list(local.objects.list(f"tenants/local/jobs/{first['job_id']}")) == []
    assert "The audit passed" in local.cli("audit", "--trust", local.settings.trust_file).stdout


@pytest.mark.long
def test_a_waiting_process_rides_through_the_death_of_the_broker_and_the_api(deploy, tmp_path):
    local = deploy(own_broker=True).start()
    paused = local.running("processing")
    paused.suspend()
    command = [*PAPERSEAL, "process", digital_pdf(tmp_path / "a.pdf"), "--out", tmp_path, "--json"]
    with subprocess.Popen(command, env=local.environment, stdout=subprocess.PIPE) as waiting:
        eventually(lambda: [job for job in local.client().jobs() if job.state == "accepted"])
        local.kill("kafka")
        local.kill("api")
        paused.kill()
        assert json.loads(waiting.communicate(timeout=180)[0])["state"] == "published"


@pytest.mark.long
def test_a_lost_topic_halts_the_tenant_until_it_is_restored_from_the_archive(deploy, tmp_path):
    local = deploy(own_broker=True).start()
    trust = ("--trust", local.settings.trust_file)
    (first,) = local.process(digital_pdf(tmp_path / "a.pdf"), out=tmp_path)
    assert local.cli("checkpoint", "--out", tmp_path / "kept").returncode == 0
    assert "Stop it first" in local.cli("restore").stderr
    local.stop()
    shutil.rmtree(local.home / "kafka")

    local.start()
    eventually(lambda: local.metric("ledger", "paperseal_halted_tenants") == 1)
    promised = local.client().submit([digital_pdf(tmp_path / "b.pdf")]).job_id
    other = local.client(local.add_tenant())
    assert other.wait(other.submit([tmp_path / "b.pdf"]).job_id).state == "published"
    assert "cut_tail: tenant local" in local.cli("audit", *trust, "--checkpoint", tmp_path / "kept").stdout
    local.stop()

    assert "Tenant local: 11 events restored" in local.cli("restore").stdout
    client = local.start().client()
    assert [client.wait(job).state for job in (first["job_id"], promised)] == ["published"] * 2
    assert "complete through 11" in local.cli("audit", *trust, "--checkpoint", tmp_path / "kept").stdout


def test_a_missing_program_is_named_with_the_command_that_installs_it(deploy, tmp_path):
    result = deploy(own_broker=True).cli(
        "process", digital_pdf(tmp_path / "a.pdf"), "--out", tmp_path, PATH=str(tmp_path)
    )
    assert result.returncode == 1
    assert "`java`" in result.stderr and "`tesseract`" in result.stderr and " install " in result.stderr


def test_a_mistake_in_the_policy_stops_the_start_and_is_named(deploy):
    local = deploy(own_broker=True)
    local.add_tenant("clinic", max_pagse=5)
    assert "tenants.clinic.max_pagse" in local.cli("up").stderr
