"""Writes a settled job's folder, and says what came of the job."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from paperseal.cli.output import show
from paperseal.client import ApiError, Client
from paperseal.core.lifecycle.job import State
from paperseal.core.review.concerns import Concern
from paperseal.core.status.job import JobStatus
from paperseal.core.status.left_out import LeftOut, left_out_in_words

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
    superseded_by: str | None = None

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
        if self.superseded_by:
            lines.append(f"  It has since been amended, and job {self.superseded_by} supersedes it.")
        return "\n".join(lines)

    def show(self, files: Sequence[Path], *, as_json: bool) -> None:
        show(json.dumps(self.model_dump()) if as_json else self.in_words(files))


def refusal(files: Sequence[Path], error: ApiError) -> JobReport:
    """Of an upload that made no job."""
    return JobReport(file=str(files[0]), job_id=None, state=State.REJECTED, reason=error.code, message=str(error))


def collect(client: Client, status: JobStatus, files: Sequence[Path], out: Path, *, sent_before: bool) -> JobReport:
    # With the job's id in its name, a folder is never overwritten by another file of the same name.
    stem = files[0].stem[:50] if len(files) == 1 else "merged"
    folder = out / f"{stem}-{status.job_id[:8]}"
    client.download(status, folder)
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
        concerns=client.review(status.job_id).concerns if status.state is State.NEEDS_REVIEW else (),
        sent_before=sent_before,
        superseded_by=status.superseded_by,
    )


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
