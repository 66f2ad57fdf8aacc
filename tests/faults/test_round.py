import sqlite3

import pytest

from tests.checker import Told, check
from tests.faults.faults import FAULTS, ledger_paused_past_its_time
from tests.faults.rig import QUICK
from tests.faults.soak import play_round
from tests.faults.traffic import Traffic
from tests.harness import digital_pdf, eventually


def test_a_round_with_every_fault_loses_nothing(tmp_path):
    jobs, wrong = play_round(tmp_path, jobs=60, faults=len(FAULTS), seed=7)
    assert jobs >= 60
    assert wrong == []


@pytest.mark.long
def test_without_fencing_the_checker_finds_a_fork(new_rig, tmp_path):
    new_rig.switch_on("no_fencing")
    traffic = Traffic(new_rig.start(), tmp_path, seed=1)
    ledger_paused_past_its_time(new_rig, traffic)
    assert eventually(lambda: [each for each in check(new_rig.settings, {}) if "gap or a fork" in each], timeout_s=30)


@pytest.mark.long
def test_without_the_lease_check_the_checker_finds_a_stale_result(new_rig, tmp_path):
    new_rig.switch_on("no_lease_check")
    tenant = new_rig.start().add_tenant(**QUICK | {"backoff_base_ms": 60_000, "backoff_cap_ms": 60_000})
    client = new_rig.client(tenant)
    new_rig.switch_on("pause_processing")
    job = client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id
    sleeper = new_rig.wait_until_paused("processing")
    eventually(lambda: client.explain(job).failed_attempts)
    sleeper.resume()
    assert eventually(lambda: [each for each in check(new_rig.settings, {}) if "did not hold its lease" in each], 30)


@pytest.mark.long
def test_the_checker_finds_a_lost_job_a_lost_output_and_a_wrong_view(new_rig, tmp_path):
    client = new_rig.start().client()
    status = client.wait(client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id)
    told = {("local", status.job_id): Told(status.state, status.manifest_sha256)}
    new_rig.stop()
    assert check(new_rig.settings, told) == []

    next(new_rig.home.glob("objects/tenants/local/jobs/*/outputs-*")).unlink()
    with sqlite3.connect(new_rig.home / "views" / "views.db") as views:
        views.execute("UPDATE jobs SET state = 'rejected'")
    found = "\n".join(check(new_rig.settings, told | {("local", "0" * 32): Told()}))
    assert "is lost" in found and "object_missing" in found and "view jobs differs" in found
