"""Makes a dead letter for each reason, does what the reason's message says, and replays it.

Each case brings its fault about, yields the job, and then applies the remedy.
"""

import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from paperseal.core.options import Options
from paperseal.core.reasons import Reason
from paperseal.documents.ocr.tessdata import find_tessdata
from paperseal.documents.specimens import scan
from tests.faults.rig import QUICK, Rig
from tests.faults.test_retries import events
from tests.harness import digital_pdf, eventually
from tests.system.test_malware import clamd


class Case:
    def __init__(self, rig, folder, cleanup):
        self.rig, self.folder, self.cleanup = rig, folder, cleanup

    def submit(self, file=None, options=None, **policy):
        self.tenant = self.rig.add_tenant(**QUICK | {"max_attempts": 1, "task_deadline_s": 120} | policy)
        self.client = self.rig.client(self.tenant)
        return self.client.submit([file or digital_pdf(self.folder / "a.pdf")], options or Options()).job_id


def while_switched_on(name):
    def case(at):
        with at.rig.during(name):
            yield at.submit()

    return case


def once_running(name):
    """A store that failed from the start would refuse the upload."""

    def case(at):
        with at.rig.during("slow_engine"):
            job = at.submit()
            eventually(lambda: events(at.client, job, "leased", "processing"))
            at.rig.switch_on(name)
        yield job
        at.rig.switch_off(name)

    return case


def lease_expired(at):
    at.rig.switch_on("pause_processing")
    yield at.submit()
    at.rig.kill("processing", signal.SIGCONT)


def timeout(at):
    at.cleanup.enter_context(at.rig.during("five_second_page"))
    yield (job := at.submit(task_deadline_s=3, max_attempts=6))
    assert [each.stage for each in at.client.explain(job).failed_attempts].count("processing") == 2
    policy = at.rig.settings.policy_file
    policy.write_text(policy.read_text().replace("task_deadline_s = 3\n", "task_deadline_s = 60\n"))


def out_of_memory(at):
    at.cleanup.enter_context(at.rig.during("five_gigabyte_page"))
    yield (job := at.submit(max_attempts=6))
    assert len(at.client.explain(job).failed_attempts) == 2
    at.rig.stop()
    at.rig.environment["PAPERSEAL_CHILD_MEMORY_MB"] = "8192"
    at.client = at.rig.start().client(at.tenant)


def scanner_unavailable(at):
    yield at.submit(require_malware_scan=True)
    at.cleanup.enter_context(clamd(Path(at.rig.settings.clamd).parent))


def language_missing(at):
    """The api refuses a language that no worker has, so this one goes after the job has been taken."""
    model = Path(at.rig.environment["TESSDATA_PREFIX"]) / "rus.traineddata"
    (at.folder / "scan.pdf").write_bytes(scan(1, seed=1))
    with at.rig.during("stall_admission"):
        job = at.submit(at.folder / "scan.pdf", Options(languages=("rus",), profile="fast", skip_review=True))
        model.rename(at.folder / model.name)
    yield job
    (at.folder / model.name).rename(model)


CASES = {
    Reason.LEASE_EXPIRED: lease_expired,
    Reason.TIMEOUT: timeout,
    Reason.ENGINE_CRASHED: while_switched_on("crashing_engine"),
    Reason.STORAGE_FAULT: once_running("storage_errors"),
    Reason.DISK_FULL: once_running("full_disk"),
    Reason.SCANNER_UNAVAILABLE: scanner_unavailable,
    Reason.LANGUAGE_MISSING: language_missing,
    Reason.INTERNAL_ERROR: while_switched_on("validation_raises"),
    Reason.MALFORMED_RESULT: while_switched_on("confidence_past_all_bounds"),
    Reason.OUT_OF_MEMORY: out_of_memory,
}


@pytest.fixture(scope="module")
def rig(kafka, tmp_path_factory):
    languages = tmp_path_factory.mktemp("tessdata")
    for code in ("eng", "rus"):
        (languages / f"{code}.traineddata").write_bytes((find_tessdata() / "eng.traineddata").read_bytes())
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as short:
        rig = Rig(tmp_path_factory.mktemp("remedies"), kafka, clamd=f"{short}/socket", slots=1)
        rig.environment["TESSDATA_PREFIX"] = str(languages)
        with rig:
            yield rig


def test_every_reason_that_can_make_a_dead_letter_has_a_case():
    # A full backlog refuses a submission, and never fails a task.
    assert {reason for reason in Reason if reason.retryable} - set(CASES) == {Reason.BACKLOG_FULL}


@pytest.mark.parametrize("reason", CASES)
def test_the_remedy_works(rig, tmp_path, reason):
    with ExitStack() as cleanup:
        steps = CASES[reason](at := Case(rig, tmp_path, cleanup))
        job = next(steps)
        # From the views, which need no store.
        eventually(lambda: events(at.client, job, "dead_lettered"), timeout_s=180)
        next(steps, None)
        status = at.client.status(job)
        assert (status.state, status.reason) == ("dead_lettered", reason) and "replay" in reason.message.lower()
        assert rig.cli("replay", job, PAPERSEAL_TOKEN=at.client.token).returncode == 0
        assert at.client.wait(job).state == "published"
