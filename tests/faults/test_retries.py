"""One fault at a time, and what the job's history then shows."""

import signal
import stat

import pytest

from paperseal.core.options import Options
from tests.checker import Told, check
from tests.faults.rig import QUICK
from tests.harness import digital_pdf, eventually


def events(client, job, kind, stage=None):
    found = client.request("GET", f"/v1/jobs/{job}/events").json()
    return [each for each in found if each["kind"] == kind and (stage is None or each["lease"]["stage"] == stage)]


def test_a_stale_workers_result_is_refused(rig, tmp_path):
    tenant = rig.add_tenant(**QUICK)
    client = rig.client(tenant)
    rig.switch_on("pause_processing")
    job = client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id
    sleeper = rig.wait_until_paused("processing")
    assert eventually(lambda: client.explain(job).failed_attempts)[0].reason == "lease_expired"
    sleeper.resume()
    assert client.wait(job).state == "published"
    assert [each["lease"]["attempt"] for each in events(client, job, "pages_read")] == [2]
    eventually(lambda: rig.metric("ledger", "paperseal_stale_results_total") >= 1)
    assert rig.metric("ledger", "paperseal_expired_leases_total", tenant=tenant) == 1
    assert check(rig.settings, {(tenant, job): Told("published")}) == []


def test_a_slow_worker_keeps_its_lease_and_sigterm_lets_it_finish(rig, tmp_path):
    client = rig.client(rig.add_tenant(lease_s=3))
    with rig.during("slow_engine"):
        job = client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id
        eventually(lambda: events(client, job, "leased", "processing"))
        draining = rig.kill("processing", signal.SIGTERM)
        assert not client.status(job, wait_s=6).settled
        assert "processing task(s) to finish" in rig.cli("explain", job, PAPERSEAL_TOKEN=client.token).stdout
    assert client.wait(job).state == "published"
    assert client.explain(job).failed_attempts == []
    rig.wait_until_replaced("processing", draining)


def test_a_hung_engine_and_a_memory_hog_are_stopped_and_retried(rig, tmp_path):
    client = rig.client(rig.add_tenant(**QUICK | {"task_deadline_s": 4}))
    for fault, reason in (("hung_engine", "timeout"), ("memory_hog", "out_of_memory")):
        rig.switch_on(fault)
        job = client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id
        assert client.wait(job).state == "published"
        assert client.explain(job).failed_attempts[0].reason == reason


@pytest.mark.long
def test_the_restart_of_a_crashed_engine_is_not_held_against_the_next_task(new_rig, tmp_path):
    rig = new_rig.start()
    client = rig.client(rig.add_tenant(**QUICK | {"task_deadline_s": 4}, max_attempts=1))

    def submit():
        return client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id

    with rig.during("slow_start"):
        with rig.during("crashing_engine"):
            assert [client.wait(submit()).reason for _ in range(rig.settings.slots)] == ["engine_crashed"] * 2
        job = submit()
        eventually(lambda: events(client, job, "accepted"))
        assert not client.status(job, wait_s=9).settled
    assert client.wait(job).state == "published"


def test_attempts_run_out_and_a_replay_resumes_the_job(rig, tmp_path):
    client = rig.client(rig.add_tenant(**QUICK, max_attempts=2))
    with rig.during("crashing_engine"):
        first, second = (client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id for _ in range(2))
        assert [client.wait(job).reason for job in (first, second)] == ["engine_crashed"] * 2
    listing = rig.cli("jobs", "--state", "dead_lettered", PAPERSEAL_TOKEN=client.token).stdout
    assert first in listing and second in listing
    assert rig.cli("replay", first, PAPERSEAL_TOKEN=client.token).returncode == 0
    assert rig.cli("cancel", second, PAPERSEAL_TOKEN=client.token).returncode == 0
    assert [client.wait(job).state for job in (first, second)] == ["published", "cancelled"]
    assert len(events(client, first, "accepted")) == 1
    assert "not dead-lettered" in rig.cli("replay", first, PAPERSEAL_TOKEN=client.token).stderr


def test_a_full_disk_is_a_retry_and_not_a_lost_job(rig, tmp_path):
    tenant = rig.add_tenant(**QUICK, max_attempts=50)
    client = rig.client(tenant)
    with rig.during("slow_engine"):
        job = client.submit([digital_pdf(tmp_path / "a.pdf")]).job_id
        eventually(lambda: events(client, job, "leased", "processing"))
        rig.switch_on("full_disk")
    eventually(lambda: rig.metric("ledger", "paperseal_retries_total", tenant=tenant, reason="disk_full"))
    refused = rig.http(tenant).post("/v1/jobs", files={"file": b"%PDF-"})
    assert (refused.status_code, refused.json()["code"], refused.json()["retryable"]) == (503, "disk_full", True)
    rig.switch_off("full_disk")
    assert client.wait(job).state == "published"


def test_publication_that_dies_after_three_outputs_makes_only_the_other_two(rig, tmp_path):
    tenant = rig.add_tenant(**QUICK)
    client = rig.client(tenant)
    with rig.during("stall_after_three_outputs"):
        job = client.submit([digital_pdf(tmp_path / "a.pdf", *"ABCDE")], Options(split="every:1")).job_id
        eventually(lambda: len(events(client, job, "output_stored")) == 3)
        eventually(lambda: len(events(client, job, "leased", "publication")) == 5)
        dead = rig.kill("publication")
        assert [each.state for each in client.status(job).outputs] == ["complete"] * 3 + ["pending"] * 2
        assert rig.http(tenant).get(f"/v1/jobs/{job}/outputs/output-1.pdf").status_code == 409
    rig.wait_until_replaced("publication", dead)
    assert client.wait(job).state == "published"
    stored = sorted((each["lease"]["task"], each["lease"]["attempt"]) for each in events(client, job, "output_stored"))
    assert stored == [(0, 1), (1, 1), (2, 1), (3, 2), (4, 2)]


def test_scratch_is_private_outlives_its_expiry_while_leased_and_is_then_removed(rig, tmp_path):
    client, scratch = rig.client(rig.add_tenant()), rig.settings.scratch_dir
    with rig.during("slow_engine"):
        job = client.submit([digital_pdf(tmp_path / "referral.pdf")]).job_id
        eventually(lambda: events(client, job, "leased", "processing"))
        # Admission's folder for the job expires; the one in use does not.
        eventually(lambda: rig.metric("processing", "paperseal_oldest_scratch_file_age_seconds") > 2)
        (folder,) = eventually(lambda: len(left := list(scratch.glob("[0-9a-f]" * 32))) == 1 and left)
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert [len(file.name) for file in folder.iterdir()] == [32] and job not in folder.name
    assert client.wait(job).state == "published"
    eventually(lambda: all(path.match("child-*") or path.match("child-*/*") for path in scratch.rglob("*")))


def test_one_tenants_long_tasks_leave_room_for_another(rig, tmp_path):
    slow, other = rig.client(rig.add_tenant()), rig.client(rig.add_tenant())
    with rig.during("stall_after_three_outputs"):
        job = slow.submit([digital_pdf(tmp_path / "a.pdf", *"ABCDEFGH")], Options(split="every:1")).job_id
        eventually(lambda: len(events(slow, job, "leased", "publication")) == 6)
        assert other.wait(other.submit([tmp_path / "a.pdf"]).job_id, timeout_s=90).state == "published"
