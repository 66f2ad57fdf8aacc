"""The client's part for registered forms."""

import base64
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import IO, Any, Literal
from urllib.parse import quote

import httpx

from paperseal.client.paths import AnyPath
from paperseal.client.responses import parsed
from paperseal.core.forms.definition import require_form_name
from paperseal.core.forms.output import FieldsFile, FormCopy
from paperseal.core.outputs import Form
from paperseal.core.status.forms import MAX_FILE_BYTES, FormAdded, FormList, FormStatus, FormSummary, StoredBlank
from paperseal.core.status.job import JobStatus
from paperseal.errors import UserError

# The api holds the request while a worker reads the file.
_READING = httpx.Timeout(330, connect=10)


class FormsClient(ABC):
    @abstractmethod
    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response: ...

    @abstractmethod
    def fetch(self, path: str, file: IO[bytes]) -> None: ...

    def add_form(self, name: str, blank: AnyPath, fields: AnyPath | None = None) -> FormAdded:
        """Registers a form, or a new version of one. `fields` is a fields file."""
        return parsed(FormAdded, self.request("PUT", _path(name), json=self._new_form(name, blank, fields)))

    def try_form(self, name: str, blank: AnyPath, fields: AnyPath | None = None, *, on: AnyPath) -> list[FormCopy]:
        """Reads a filled copy as a job would after `add_form`. It registers nothing."""
        filled = base64.b64encode(_small_file(on)).decode()
        body = self._new_form(name, blank, fields) | {"file": filled}
        return parsed(FieldsFile, self.request("POST", f"{_path(name)}/trial", json=body, timeout=_READING)).forms

    def forms(self) -> list[FormSummary]:
        return parsed(FormList, self.request("GET", "/v1/forms")).forms

    def form(self, name: str) -> FormStatus:
        return parsed(FormStatus, self.request("GET", _path(name)))

    def fields_file(self, name: str) -> str:
        """The text of a fields file that gives the form as it is now."""
        return self.request("GET", f"{_path(name)}/fields.toml").text

    def remove_form(self, name: str) -> None:
        self.request("DELETE", _path(name))

    def fields(self, job: JobStatus | str) -> dict[int, list[FormCopy]]:
        """The copies of forms in a published job, by the number of their output."""
        status = parsed(JobStatus, self.request("GET", f"/v1/jobs/{job if isinstance(job, str) else job.job_id}"))
        if status.state != "published":
            raise UserError(f"Job {status.job_id} is {status.state}. Fields can be had once it is published.")
        return {
            output.number: parsed(FieldsFile, self.request("GET", f"{status.status_url}/outputs/{file.name}")).forms
            for output in status.outputs
            for file in output.files
            if file.form is Form.FIELDS
        }

    def export_fields(self, name: str, csv: AnyPath, *, separator: Literal[",", ";"] = ",") -> None:
        """Writes a row for each published copy of a form. The file appears whole or not at all."""
        with tempfile.TemporaryDirectory(dir=Path(csv).parent, prefix=".") as folder:
            (staged := Path(folder) / "copies").touch(0o600)
            with staged.open("wb") as file:
                self.fetch(f"{_path(name)}/copies.csv?separator={quote(separator)}", file)
            staged.replace(csv)

    def _new_form(self, name: str, blank: AnyPath, fields: AnyPath | None) -> dict[str, Any]:
        require_form_name(name)
        text = None if fields is None else read_fields_file(Path(fields))
        stored = self.request("POST", "/v1/blanks", content=_small_file(blank), timeout=_READING)
        return {"blank_sha256": parsed(StoredBlank, stored).sha256, "fields_file": text}


def read_fields_file(path: Path) -> str:
    try:
        return _small_file(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _small_file(path: AnyPath) -> bytes:
    with Path(path).open("rb") as file:
        if len(data := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise UserError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB, which is the most for a form.")
    return data


def _path(name: str) -> str:
    return f"/v1/forms/{require_form_name(name)}"
