"""A tenant's register of forms."""

import base64
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, Context, FormManager, Viewer
from paperseal.apps.api.errands import answered
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.blanks import Sha256, stored_blank
from paperseal.apps.api.routes.downloads import JSON, TEXT, attachment, serves
from paperseal.core.forms.checks import check_form, suggestion
from paperseal.core.forms.definition import FORM_NAME_PATTERN, FormDefinition
from paperseal.core.forms.fields_file import apply_fields_file
from paperseal.core.forms.fields_text import fields_file_of
from paperseal.core.forms.output import FieldsFile
from paperseal.core.forms.register import Register, Registered
from paperseal.core.status.forms import FormAdded, FormList, FormStatus, NewForm, form_status, form_summary
from paperseal.infra.runtime.service_context import now_ms
from paperseal.infra.storage.access_log import record_access

router = APIRouter(prefix="/v1/forms", tags=["forms"])

Name = Annotated[str, Path(pattern=FORM_NAME_PATTERN)]


class Trial(NewForm):
    # In base 64.
    file: str


# What it refers to is in the document already, as parts of NewForm.
_A_TRIAL = Trial.model_json_schema(ref_template="#/components/schemas/{model}")
del _A_TRIAL["$defs"]


@router.get("")
def list_forms(api: Api, caller: Viewer) -> FormList:
    return FormList(forms=[form_summary(*each) for each in sorted(api.forms.register(caller.tenant).forms.items())])


@router.get("/{name}")
def form(api: Api, caller: Viewer, name: Name) -> FormStatus:
    found = _registered(api.forms.register(caller.tenant), name)
    return form_status(found, api.forms.definition(caller.tenant, found.current.version))


@router.put("/{name}")
def add_form(api: Api, caller: FormManager, name: Name, body: NewForm) -> FormAdded:
    """Registers a form, or a new version of one. It holds for the jobs that arrive from now on."""
    definition = _definition(api, caller.tenant, name, body)

    def with_form(register: Register) -> Register:
        if (changed := register.with_form(definition, actor=caller.subject, now_ms=now_ms())) is not register:
            record_access(api.objects, caller, None, f"form/{name}/{definition.version}/added")
            api.forms.put_definition(caller.tenant, definition)
        return changed

    before, after = api.forms.change(caller.tenant, with_form)
    return FormAdded(**dict(form_status(after.forms[name], definition)), changed=after is not before)


@router.delete("/{name}", status_code=204)
def remove_form(api: Api, caller: FormManager, name: Name) -> None:
    """Jobs that have arrived are still read against it, and its published copies can still be exported."""
    _registered(api.forms.register(caller.tenant), name)
    record_access(api.objects, caller, None, f"form/{name}/removed")
    api.forms.change(caller.tenant, lambda register: register.without(name, now_ms=now_ms()))


@router.get("/{name}/versions/{sha256}", **serves(JSON))
def form_version(api: Api, caller: Viewer, name: Name, sha256: Sha256) -> Response:
    """The definition whose SHA-256 is the version that a manifest names. It outlasts the form's removal."""
    if (found := api.forms.stored_definition(caller.tenant, name, sha256)) is None:
        raise Problem(404, "no_such_version", "This tenant's form of that name has had no such version.")
    return Response(found, media_type=JSON)


@router.get("/{name}/fields.toml", **serves(TEXT))
def fields_file(api: Api, caller: Viewer, name: Name) -> Response:
    """A fields file that gives the form as it is now."""
    definition = form(api, caller, name).definition
    text = fields_file_of(definition, stored_blank(api, caller.tenant, definition.blank_sha256))
    return attachment(iter([text.encode()]), f"{name}.toml", TEXT)


@router.post(
    "/{name}/trial",
    response_model_exclude_unset=True,
    openapi_extra={"requestBody": {"required": True, "content": {JSON: {"schema": _A_TRIAL}}}},
)
async def try_form(api: Api, caller: FormManager, name: Name, request: Request) -> FieldsFile:
    """Reads a filled copy as a job would, if the form were registered so. It keeps nothing, and makes no job."""
    # Read here, and not by FastAPI, so that only a caller who has the right can send so large a body.
    body, file = await run_in_threadpool(_trial, await request.body())
    definition = await run_in_threadpool(_definition, api, caller.tenant, name, body)
    await run_in_threadpool(record_access, api.objects, caller, None, f"form/{name}/tried")
    async with answered(api, caller.tenant, file, form=definition) as (_, answer):
        return FieldsFile(forms=list(answer.copies))


def _trial(data: bytes) -> tuple[Trial, bytes]:
    try:
        body = Trial.model_validate_json(data)
        return body, base64.b64decode(body.file)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    except ValueError:
        raise Problem(422, "invalid_request", "The file is not in base 64.", field="file") from None


def _registered(register: Register, name: str) -> Registered:
    if name not in register.forms:
        raise no_such_form(register, name)
    return register.forms[name]


def no_such_form(register: Register, name: str) -> Problem:
    return Problem(404, "no_such_form", f"This tenant has no form called {name}.{suggestion(name, register.forms)}")


def _definition(api: Context, tenant: str, name: str, body: NewForm) -> FormDefinition:
    blank = stored_blank(api, tenant, body.blank_sha256)
    if body.fields_file is None:
        fields, groups = list(blank.fields if body.fields is None else body.fields), list(body.groups)
    else:
        fields, groups = apply_fields_file(body.fields_file, blank)
    check_form(fields, groups, pages=len(blank.pages))
    return FormDefinition(
        name=name,
        blank_sha256=blank.sha256,
        template_sha256=blank.template_sha256,
        pages=blank.pages,
        fields=tuple(fields),
        groups=tuple(groups),
    )
