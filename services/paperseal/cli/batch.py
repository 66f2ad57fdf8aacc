"""Sends several jobs at once, follows them, and writes their folders."""

import secrets
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from paperseal.cli.job_flags import JobFlags
from paperseal.cli.job_report import JobReport, collect, refusal
from paperseal.client import ApiError, Client
from paperseal.core.lifecycle.job import State
from paperseal.core.status.job import JobStatus

JOBS_AT_ONCE = 16


@dataclass
class JobBatch:
    client: Client
    flags: JobFlags
    # For each job begun: its pages done, and its pages in all.
    _pages: dict[int, tuple[int, int]] = field(default_factory=dict)
    _abandoned: threading.Event = field(default_factory=threading.Event)

    def run(self, jobs: Sequence[Sequence[Path]]) -> bool:
        """Reports in the order given. True if every job was published."""
        self._pages = {number: (0, len(files)) for number, files in enumerate(jobs)}
        pool = ThreadPoolExecutor(JOBS_AT_ONCE)
        all_published = True
        try:
            with self._progress_bar():
                for files, report in zip(jobs, pool.map(self._follow, range(len(jobs)), jobs), strict=True):
                    report.show(files, as_json=self.flags.as_json)
                    all_published &= report.state == State.PUBLISHED and report.reason is None
        finally:
            self._abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)
        return all_published

    def _follow(self, number: int, files: Sequence[Path]) -> JobReport:
        flags = self.flags
        key = secrets.token_hex(16) if flags.again else None
        try:
            submitted = self.client.submit(
                files, flags.options(), idempotency_key=key, reference=flags.reference, consent=flags.consent
            )
        except ApiError as error:
            if error.status not in (400, 413, 415, 422, 429):
                raise
            return refusal(files, error)
        status: JobStatus = submitted
        while not status.settled:
            if self._abandoned.is_set():
                raise InterruptedError
            status = self.client.status(status.job_id, wait_s=2)
            self._pages[number] = (status.pages_done, status.pages or len(files))
        self._pages[number] = (status.pages or 0, status.pages or 0)
        return collect(self.client, status, files, flags.out, sent_before=submitted.sent_before and not flags.again)

    @contextmanager
    def _progress_bar(self) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

        columns = ("Pages", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        console = Console(stderr=True, soft_wrap=True, markup=False, highlight=False)
        with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
            bar = progress.add_task("", total=len(self._pages))

            def refresh() -> None:
                while not self._abandoned.wait(0.25):
                    done, total = map(sum, zip(*list(self._pages.values()), strict=True))
                    progress.update(bar, completed=done, total=total)

            threading.Thread(target=refresh, daemon=True).start()
            yield
