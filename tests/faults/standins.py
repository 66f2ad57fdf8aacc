"""Named stand-ins for failures. It is installed as `sitecustomize`, so every Python process of a deployment runs it.

A fault is on while a file of its name lies beside this one.
"""

import errno
import os
import secrets
import signal
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent


def is_on(name):
    return (HERE / name).exists()


def happens_once(name):
    try:
        (HERE / name).unlink()
    except FileNotFoundError:
        return False
    return True


def before(owner, name, hook):
    original = getattr(owner, name)

    def wrapped(*arguments, **keywords):
        hook(*arguments)
        return original(*arguments, **keywords)

    setattr(owner, name, wrapped)


def failing_store():
    import obstore
    from obstore.exceptions import GenericError

    def on_read(*_):
        if is_on("storage_errors"):
            raise GenericError("the store is away")

    def on_write(*_):
        on_read()
        if is_on("full_disk"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for name, hook in {"get": on_read, "head": on_read, "put": on_write, "open_writer": on_write}.items():
        before(obstore, name, hook)


def failing_engine():
    from paperseal.documents.reading.reader import Reader

    def on_page(_reader, path, *_):
        while path.read_bytes().endswith(b"%endless\n"):
            time.sleep(3600)
        if is_on("five_second_page"):
            time.sleep(5)
        if is_on("five_gigabyte_page"):
            # Zeros that are never touched take no real memory, but count against the limit.
            bytes(5 << 30)
        if is_on("crashing_engine"):
            os.abort()
        while is_on("slow_engine"):
            time.sleep(0.05)

    def read(*arguments, once=None, **keywords):
        if once == "hung_engine":
            time.sleep(3600)
        if once == "memory_hog":
            # Past the child's limit, so this fails without the memory ever being used.
            bytearray(64 << 30)
        return really_read(*arguments, **keywords)

    really_read, Reader.read = Reader.read, read
    before(Reader, "read", on_page)
    while is_on("slow_start"):
        time.sleep(0.05)


def faults_for_the_engine():
    """A confined child cannot take a switch away, so its worker does, and tells it."""
    from paperseal.infra.worker.sandbox import Sandbox

    def on_call(_sandbox, arguments, *_):
        if arguments.get("work", "read") == "read":
            arguments["once"] = next(filter(happens_once, ("hung_engine", "memory_hog")), None)

    before(Sandbox, "call", on_call)


def failing_ledger():
    from paperseal.apps.ledger import partition, sharing
    from paperseal.core.lifecycle.job import Job
    from paperseal.infra.kafka import evidence_writer

    def on_commit(*_):
        if happens_once("pause_before_commit"):
            os.kill(os.getpid(), signal.SIGSTOP)

    before(evidence_writer.EvidenceWriter, "commit", on_commit)
    # So that a ledger which loses its index, or takes another's place, starts from snapshots.
    partition.SEGMENT_RECORDS = sharing.SEGMENT_RECORDS = 40
    if is_on("no_fencing"):
        evidence_writer.transactional_id = lambda settings, _: settings.topic(secrets.token_hex(8))
    if is_on("no_lease_check"):
        Job.is_leased_to = lambda job, lease: job.active and lease.stage == job.stage and lease.task in job.todo


def hanging_archive():
    from paperseal.infra.storage.archive import Archive

    def on_write(*_):
        while is_on("archive_hangs"):
            time.sleep(0.05)

    before(Archive, "put_events", on_write)


def failing_validation():
    from paperseal.apps.validation.service import Judging

    judged = Judging.run

    def run(*arguments):
        if is_on("validation_raises"):
            raise RuntimeError
        wrong = {"lowest_confidence": 2**53} if is_on("confidence_past_all_bounds") else {}
        return judged(*arguments).model_copy(update=wrong)

    Judging.run = run


def failing_worker(stage):
    from paperseal.infra.worker.runner import Runner

    def on_task(_runner, task, *_):
        if happens_once(f"pause_{stage}"):
            # Long enough for the claim to leave.
            time.sleep(0.5)
            os.kill(os.getpid(), signal.SIGSTOP)
        while stage == "admission" and is_on("stall_admission"):
            time.sleep(0.05)
        while stage == "publication" and task.task >= 3 and is_on("stall_after_three_outputs"):
            time.sleep(0.05)

    before(Runner, "_attempt", on_task)


def failing_service(name, _settings):
    failing_store()
    if name == "ledger":
        failing_ledger()
    if name == "projector":
        hanging_archive()
    if name == "processing":
        faults_for_the_engine()
    if name == "validation":
        failing_validation()
    if name in ("admission", "processing", "publication"):
        failing_worker(name)


if "paperseal.apps.processing.child" in sys.orig_argv:
    failing_engine()
elif sys.orig_argv[-2:-1] == ["run"] or "forkserver" in sys.orig_argv[-1]:
    from paperseal.apps import launch

    before(launch, "run_service", failing_service)
