"""A job's folder on the caller's disk. A file appears there whole or not at all."""

import base64
import json
import re
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from paperseal.core.outputs import is_output_name
from paperseal.core.status.job import JobStatus
from paperseal.errors import UserError
from paperseal.hashing import file_sha256

DRAFT = "draft.txt"
_BUNDLE_NAME = re.compile(r"(evidence/)?[a-z0-9][a-z0-9.-]*|inputs/(details\.json|\d+-[^/\\]+)")


def job_in(folder: Path) -> str | None:
    """The job whose evidence the folder holds."""
    with (
        suppress(OSError, ValueError, LookupError, TypeError),
        (folder / "evidence" / "events.jsonl").open("rb") as events,
    ):
        return str(json.loads(base64.b64decode(json.loads(events.readline())["payload"]))["job"])
    return None


def require_own_folder(folder: Path, job_id: str) -> None:
    if (other := job_in(folder)) not in (None, job_id):
        raise UserError(f"{folder} is the folder of job {other}. Choose another, such as {folder.parent / job_id[:8]}.")


def outputs_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_output_name(path.name))


def unpack_bundle(bundle: IO[bytes], folder: Path, status: JobStatus) -> None:
    expected = {file.name: file.sha256 for output in status.outputs for file in output.files}
    with zipfile.ZipFile(bundle) as archive, tempfile.TemporaryDirectory(dir=folder, prefix=".") as staging:
        if job_in(folder) not in (None, status.job_id):
            _remove_job(folder)
        for name in filter(_BUNDLE_NAME.fullmatch, archive.namelist()):
            staged = Path(archive.extract(name, staging))
            if name in expected and file_sha256(staged) != expected[name]:
                raise UserError(f"{name} of job {status.job_id} arrived damaged. Download it again.")
            (folder / name).parent.mkdir(exist_ok=True)
            staged.replace(folder / name)
    if status.manifest_sha256:
        (folder / DRAFT).unlink(missing_ok=True)


def write_draft(folder: Path, text: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".", delete=False) as file:
        file.write(text)
    Path(file.name).replace(folder / DRAFT)


def _remove_job(folder: Path) -> None:
    """Or a file of that job's, which this one does not replace, would pass for this one's."""
    inputs = [path for path in folder.glob("inputs/*") if _BUNDLE_NAME.fullmatch(f"inputs/{path.name}")]
    for path in (*outputs_in(folder), folder / DRAFT, *folder.glob("evidence/manifest.*"), *inputs):
        path.unlink(missing_ok=True)
