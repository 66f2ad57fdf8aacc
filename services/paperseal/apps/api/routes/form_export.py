"""A form's published copies, as CSV."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, Response

from paperseal.apps.api.context import Api, ContentReader, Context
from paperseal.apps.api.names import details_of
from paperseal.apps.api.routes.downloads import attachment, serves
from paperseal.apps.api.routes.forms import Name, no_such_form
from paperseal.core.forms.output import FieldsFile
from paperseal.core.forms.spreadsheet import Origin, Sheet
from paperseal.core.lifecycle.job import Job
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.views import lineage
from paperseal.infra.views.form_jobs import published_with_form

router = APIRouter(prefix="/v1/forms", tags=["forms"])


@router.get("/{name}/copies.csv", **serves("text/csv"))
def export(api: Api, caller: ContentReader, name: Name, separator: Literal[",", ";"] = ",") -> Response:
    """A row for each published copy, oldest first. Of a job that was amended or read again, only the newer is there."""
    register = api.forms.register(caller.tenant)
    versions = dict.fromkeys([register.forms[name].current.version] if name in register.forms else [])
    job_ids = []
    for job in _current_jobs(api, caller.tenant, name):
        job_ids.append(job.id)
        versions |= dict.fromkeys(
            each.version for file in job.published_files for each in file.forms if each.name == name
        )
    if not versions:
        raise no_such_form(register, name)
    sheet = Sheet((api.forms.definition(caller.tenant, version) for version in versions), separator=separator)
    record_access(api.objects, caller, None, f"form/{name}/copies.csv")

    def lines() -> Iterator[bytes]:
        yield sheet.heading().encode()
        for job_id in reversed(job_ids):
            yield "".join(_rows(api, api.job(caller.tenant, job_id), name, sheet)).encode()

    return attachment(lines(), f"{name}.csv", "text/csv")


def _current_jobs(api: Context, tenant: str, name: str) -> Iterator[Job]:
    """Newest first. The same request makes a new job once the register has changed, but it is the same paper."""
    newest_register: dict[str, str | None] = {}
    for job in published_with_form(api.views, tenant, name):
        if not job.has("outputs") or not any(each.name == name for file in job.published_files for each in file.forms):
            continue
        register = job.request.forms_sha256
        if newest_register.setdefault(job.request.request_sha256, register) == register:
            with api.views.connect() as db:
                is_superseded = bool(lineage.superseded(db, tenant, [job.id]))
            if not is_superseded:
                yield job


def _rows(api: Context, job: Job, name: str, sheet: Sheet) -> Iterator[str]:
    assert job.plan and job.sealed_ms
    details, content = details_of(api, job), api.content.of(job.tenant, job.id)
    published = f"{datetime.fromtimestamp(job.sealed_ms / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"
    names = dict(enumerate(details.file_names))
    for index, files in sorted(job.outputs.items()):
        inputs = [run.input for run in job.plan.outputs[index].runs for _ in range(run.count)]
        for file in (file for file in files if any(each.name == name for each in file.forms) and job.has("outputs")):
            try:
                copies = FieldsFile.model_validate_json(content.get("outputs", file.sha256)).forms
            except ContentErased:
                return
            for copy in (copy for copy in copies if copy.form == name):
                source = names.get(inputs[copy.pages[0] - 1], "")
                yield sheet.row(Origin(job.id, index + 1, source, details.reference or "", published), copy)
