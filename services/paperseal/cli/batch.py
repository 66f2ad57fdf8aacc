"""Sends several jobs at once, follows them, and writes their folders."""

import json
import secrets
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from paperseal.cli.output import show
from paperseal.client import ApiError, Client
from paperseal.core.lifecycle.job import State
from paperseal.core.options import Options
from paperseal.core.review.concerns import Concern
from paperseal.core.status.job import JobStatus
from paperseal.core.status.left_out import LeftOut, left_out_in_words

JOBS_AT_ONCE = 16
CONTENT_GONE = "content_gone"


class FileAtFault(BaseModel):
    file: str
    reason: str
    message: str


class JobReport(BaseModel):
    """What `process` says of one job. With --json it prints just this."""

    # Of a merge, the first file at fault, or else the first.
    file: str
    job_id: str | None
    state: str
    reason: str | None
    message: str | None
    pages: int | None = None
    dir: str | None = None
    left_out: tuple[LeftOut, ...] = ()
    faults: tuple[FileAtFault, ...] = ()
    concerns: tuple[Concern, ...] = ()
    sent_before: bool = False

    def in_words(self, files: Sequence[Path]) -> str:
        head = self.file if len(files) == 1 else f"Merge of {len(files)} files"
        if len(files) > 1 and self.faults:
            named = [f"  {each.file} ({each.reason}). {each.message}" for each in self.faults]
            lines = [f"{head}: {self.state}, because of", *named]
        elif self.reason == CONTENT_GONE:
            lines = [f"{head}: not delivered ({self.reason}). {self.message}"]
        elif self.reason is not None:
            lines = [f"{head}: {self.state} ({self.reason}). {self.message}"]
        else:
            pages = (self.pages or 0) - len(self.left_out)
            line = f"{head}: {self.state}, {pages} {'page' if pages == 1 else 'pages'} in {self.dir}"
            left_out = left_out_in_words(self.left_out, [file.name for file in files])
            lines = [f"{line}. Left out: {'; '.join(left_out)}." if left_out else line]
        lines += (f"  {each.in_words()}" for each in self.concerns)
        if self.sent_before:
            lines.append("  This was sent before, so no new job was made. Pass --again for one.")
        return "\n".join(lines)


@dataclass
class JobBatch:
    client: Client
    options: Options
    out: Path
    reference: str | None
    consent: bool
    again: bool
    as_json: bool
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
                    show(json.dumps(report.model_dump()) if self.as_json else report.in_words(files))
                    all_published &= report.state == State.PUBLISHED and report.reason is None
        finally:
            self._abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)
        return all_published

    def _follow(self, number: int, files: Sequence[Path]) -> JobReport:
        key = secrets.token_hex(16) if self.again else None
        try:
            submitted = self.client.submit(
                files, self.options, idempotency_key=key, reference=self.reference, consent=self.consent
            )
        except ApiError as error:
            if error.status not in (400, 413, 415, 422, 429):
                raise
            return JobReport(
                file=str(files[0]), job_id=None, state=State.REJECTED, reason=error.code, message=str(error)
            )
        status: JobStatus = submitted
        while not status.settled:
            if self._abandoned.is_set():
                raise InterruptedError
            status = self.client.status(status.job_id, wait_s=2)
            self._pages[number] = (status.pages_done, status.pages or len(files))
        self._pages[number] = (status.pages or 0, status.pages or 0)
        # With the job's id in its name, a folder is never overwritten by another file of the same name.
        stem = files[0].stem[:50] if len(files) == 1 else "merged"
        folder = self.out / f"{stem}-{status.job_id[:8]}"
        self.client.download(status, folder)
        gone = status.erased or ("outputs" in status.expired and status.state is State.PUBLISHED)
        faults = (FileAtFault(file=str(files[f.input]), reason=f.reason, message=f.message) for f in status.faults)
        return JobReport(
            file=str(files[status.faulty_input or 0]),
            job_id=status.job_id,
            state=status.state,
            reason=CONTENT_GONE if gone else status.reason,
            message=_message(status, files, gone=gone),
            pages=status.pages,
            dir=str(folder),
            left_out=status.left_out,
            faults=tuple(faults),
            concerns=self.client.review(status.job_id).concerns if status.state is State.NEEDS_REVIEW else (),
            sent_before=submitted.sent_before and not self.again,
        )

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


def _message(status: JobStatus, files: Sequence[Path], *, gone: bool) -> str | None:
    if gone:
        return "The job's content is erased or has expired."
    if len(files) > 1 and status.faults:
        return " ".join(f"{files[each.input].name}: {each.message}" for each in status.faults)
    next_step = {
        State.NEEDS_REVIEW: f" Read draft.txt, then decide with `paperseal review {status.job_id}`.",
        State.DEAD_LETTERED: f" `paperseal replay {status.job_id}` does that.",
    }.get(status.state, "")
    return f"{status.message}{next_step}" if status.message else None
