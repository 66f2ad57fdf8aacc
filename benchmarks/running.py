"""A running deployment, and what its processes use."""

import os
import re
import secrets
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil

from paperseal.cli.batch import JOBS_AT_ONCE
from paperseal.documents.ocr.models import find_models
from paperseal.infra.runtime.home import cores
from tests.harness import Deployment
from tests.samples import fill_models


def models_folder(scratch):
    """The makers' models if they have been fetched, or else the copies that the tests use."""
    chosen = os.environ.get("PAPERSEAL_MODELS")
    return find_models(Path(chosen) if chosen else None) or fill_models(scratch / "models")


@contextmanager
def deployment(scratch):
    with Deployment(scratch / f"home-{secrets.token_hex(4)}", slots=cores(), models=models_folder(scratch)) as local:
        yield local


def run_jobs(client, files, options, out):
    """Seconds from the first upload to the last download, and each PDF. New keys keep results from being reused."""

    def job(file):
        status = client.wait(client.submit([file], options, idempotency_key=secrets.token_hex(16)).job_id)
        assert status.state == "published", status
        client.download(status, out / status.job_id)
        return out / status.job_id / "output-1.pdf"

    started = time.perf_counter()
    with ThreadPoolExecutor(JOBS_AT_ONCE) as pool:
        pdfs = list(pool.map(job, files))
    return time.perf_counter() - started, pdfs


def processes(local):
    """By name. A service's child processes are listed apart from it."""
    parent = psutil.Process(local.parent.pid)
    yield "up", parent
    for process in parent.children(recursive=True):
        if any(word.endswith(".worker.child") for word in process.cmdline()):
            yield f"{_name(process.parent())} child", process
        else:
            yield _name(process), process


def _name(process):
    words = " ".join(process.cmdline()).split()
    return "kafka" if "kafka.Kafka" in words else words[-1] if words[-2:-1] == ["run"] else "up"


def cpu_seconds(local):
    used = Counter(client=time.process_time())
    for name, process in processes(local):
        times = process.cpu_times()
        used[name] += times.user + times.system
        # A child that has ended since the last count must not take its time with it.
        used[f"{name} child"] += times.children_user + times.children_system
    return used


def peak_megabytes(local):
    peaks = Counter()
    for name, process in processes(local):
        kilobytes = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        peaks[name] = max(peaks[name], int(kilobytes) // 1024)
    return dict(peaks)
