"""Sends a scenario on its own clock. A slow deployment never delays the next upload, so delay cannot hide."""

import io
import secrets
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from paperseal.client import ApiError, Client
from paperseal.core.status.job import Explanation, JobStatus
from paperseal.tools.loadtest.scenarios import Order

_FORM = "loadtest"


@dataclass(frozen=True)
class Played:
    """Times are the client's own, from the moment at which the upload was due."""

    at_s: float
    kind: str
    status: JobStatus
    acknowledged_ms: float
    settled_ms: float
    download_ms: float
    explanation: Explanation


def play(client: Client, orders: Sequence[Order]) -> list[Played]:
    start = time.monotonic()
    with ThreadPoolExecutor(len(orders)) as pool:
        running = []
        for order in orders:
            time.sleep(max(0, start + order.at_s - time.monotonic()))
            running.append(pool.submit(_follow, client, order, start + order.at_s))
        played = [each.result() for each in running]
    _cancel(client, [each.status for each in played if each.status.manifest_sha256 is None])
    return played


@contextmanager
def waiting_backlog(client: Client, orders: Sequence[Order]) -> Iterator[list[JobStatus]]:
    """What is left of the backlog is cancelled afterwards."""
    jobs = [_submit(client, order) for order in orders]
    try:
        for job in jobs:
            while (status := client.status(job.job_id)).pages is None and not status.settled:
                time.sleep(0.2)
        yield jobs
    finally:
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda job: _cancel(client, [job]), jobs))


@contextmanager
def form_registered(client: Client, blank: Path | None) -> Iterator[bool]:
    """Gives whether it is. That takes a token with the role `operator`."""
    try:
        if blank:
            client.add_form(_FORM, blank)
    except ApiError as error:
        if error.status != 403:
            raise
        blank = None
    try:
        yield blank is not None
    finally:
        if blank:
            client.remove_form(_FORM)


def pages_done(client: Client, jobs: Sequence[JobStatus]) -> int:
    return sum(client.status(job.job_id).pages_done for job in jobs)


def _submit(client: Client, order: Order) -> JobStatus:
    return client.submit(order.files, order.options, idempotency_key=secrets.token_hex(16))


def _follow(client: Client, order: Order, due: float) -> Played:
    job_id = _submit(client, order).job_id
    acknowledged = time.monotonic()
    status = client.wait(job_id)
    settled = time.monotonic()
    client.fetch(f"/v1/jobs/{job_id}/bundle", io.BytesIO())
    times_ms = [span * 1000 for span in (acknowledged - due, settled - due, time.monotonic() - settled)]
    return Played(order.at_s, order.kind, status, times_ms[0], times_ms[1], times_ms[2], client.explain(job_id))


def _cancel(client: Client, jobs: Sequence[JobStatus]) -> None:
    for job in jobs:
        # One that has finished meanwhile refuses.
        with suppress(ApiError):
            client.act(job.job_id, "cancel")
