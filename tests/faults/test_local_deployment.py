"""What a person at a terminal is told, when the local deployment meets a mistake, a loss or a Ctrl-C."""

import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from paperseal.cli.connect import SERVICES
from paperseal.documents.specimens import scan
from paperseal.infra.runtime.home import Home
from tests.harness import PAPERSEAL, digital_pdf, eventually
from tests.system.test_rolling_upgrade import send

MISTAKE = "max_pagez = 3\n"


@pytest.fixture(autouse=True)
def local_standins(new_rig):
    shutil.copy(Path(__file__).with_name("local_standins.py"), new_rig.switches)
    with (new_rig.switches / "sitecustomize.py").open("a") as file:
        file.write("import local_standins\n")


@contextmanager
def command(rig, *arguments):
    """Yields the process, and a function that gives all that it has printed."""
    output = rig.home / f"said-{time.monotonic_ns()}"
    with output.open("w") as file:
        process = subprocess.Popen([*PAPERSEAL, *arguments], env=rig.environment, stdout=file, stderr=file)
    try:
        yield process, output.read_text
    finally:
        process.terminate()
        process.wait(120)


@contextmanager
def up(rig):
    with command(rig, "up") as (rig.parent, said):
        try:
            eventually(lambda: "is ready" in said(), 300)
            rig.url = Home(rig.home).addresses()["url"]
            yield said
        finally:
            rig.parent = None


def test_up_names_each_trouble_and_rides_out_a_mistake_in_the_policy(new_rig, tmp_path):
    policy = new_rig.settings.policy_file
    with up(new_rig) as said:
        new_rig.add_tenant("late")
        eventually(lambda: "late" in (new_rig.settings.state_dir / "last-good-policy.toml").read_text())
        good = policy.read_text()
        policy.write_text(good + MISTAKE)
        eventually(lambda: "tenants.late.max_pagez" in said())
        for name in ("api", "admission", "ledger"):
            new_rig.wait_until_replaced(name, new_rig.kill(name))
        result = new_rig.cli(
            "process", digital_pdf(tmp_path / "a.pdf"), "--out", tmp_path, PAPERSEAL_TOKEN=new_rig.token("late")
        )
        assert result.returncode == 0 and "max_pagez" in result.stderr
        assert new_rig.metric("admission", "paperseal_policy_mistake") == 1
        assert said().count("is being restarted") == 3
        policy.write_text(good)
        eventually(lambda: "That is mended" in said())
        assert new_rig.metric("admission", "paperseal_policy_mistake") == 0

        with new_rig.during("no_free_space"):
            eventually(lambda: "is full" in said())
            new_rig.kill("janitor")
            eventually(lambda: "being restarted. The disk that holds" in said())

        send(new_rig, "tasks.validation", new_rig.signer("ledger"))
        eventually(lambda: "validation has stopped working" in said() and "Upgrade paperseal" in said())
        doctor = new_rig.cli("doctor", "validation")
        assert doctor.returncode == 1 and "validation has stopped working" in doctor.stdout
        with command(new_rig, "process", digital_pdf(tmp_path / "b.pdf"), "--out", tmp_path) as (_, told):
            eventually(lambda: "validation has stopped working" in told())


def test_with_no_good_policy_to_fall_back_on_a_service_waits_for_one(new_rig):
    policy = new_rig.settings.policy_file
    good = policy.read_text()
    policy.write_text(good + MISTAKE)
    assert new_rig.cli("topics", "apply").returncode == 0
    (new_rig.home / "logs").mkdir()
    admission = new_rig.run_another("admission", "pod")
    eventually(lambda: "max_pagez" in new_rig.logs())
    assert '"started"' not in new_rig.logs()
    policy.write_text(good)
    assert httpx.get(new_rig.metrics_url("admission", "pod") + "/readyz", trust_env=False).is_success
    assert admission.poll() is None


def test_up_does_not_start_on_a_full_disk(new_rig):
    with new_rig.during("no_free_space"):
        result = new_rig.cli("up")
    assert result.returncode == 1 and f"The disk that holds {new_rig.home} is full" in result.stderr


@pytest.mark.long
def test_up_is_not_ready_until_lost_views_are_whole_again(new_rig, tmp_path):
    (line,) = new_rig.process(digital_pdf(tmp_path / "a.pdf"), out=tmp_path)
    shutil.rmtree(new_rig.home / "views")
    new_rig.switch_on("stalled_projector")
    with command(new_rig, "up") as (_, said):
        for name in set(SERVICES) - {"monitor"}:
            new_rig.metrics_url(name)
        # Every service has started. An `up` that waited for no more would say so at once.
        time.sleep(2)
        assert "is ready" not in said()
        new_rig.switch_off("stalled_projector")
        eventually(lambda: "is ready" in said())
        new_rig.url = Home(new_rig.home).addresses()["url"]
        assert new_rig.client().status(line["job_id"]).state == "published"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
@pytest.mark.long
def test_a_command_finishes_when_the_one_that_ran_the_deployment_is_stopped(new_rig, tmp_path, how):
    for seed, name in enumerate(("first.pdf", "second.pdf")):
        (tmp_path / name).write_bytes(scan(1, seed=seed))
    new_rig.switch_on("slow_engine")
    options = ("--out", tmp_path, "--no-review")
    with command(new_rig, "process", tmp_path / "first.pdf", *options) as (first, _):
        eventually(Home(new_rig.home).ready_file.exists, 300)
        new_rig.url = Home(new_rig.home).addresses()["url"]
        client = new_rig.client()
        with command(new_rig, "process", tmp_path / "second.pdf", *options) as (second, said):
            eventually(lambda: [job.state for job in client.jobs()] == ["processing"] * 2)
            first.send_signal(how)
            eventually(lambda: how == signal.SIGKILL or not Home(new_rig.home).ready_file.exists())
            new_rig.switch_off("slow_engine")
            assert second.wait(300) == 0, said()
    assert "Starting it again" in said() and "published" in said()
    assert not Home(new_rig.home).ready_file.exists()
