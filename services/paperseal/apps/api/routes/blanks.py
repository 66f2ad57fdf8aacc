"""The blanks of forms. One that no form comes to use is removed when an upload would be."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Api, Context, FormManager
from paperseal.apps.api.errands import answered
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.downloads import BINARY, serves
from paperseal.core.forms.definition import Blank
from paperseal.core.record import digest
from paperseal.core.status.forms import StoredBlank
from paperseal.infra.storage.access_log import record_access
from paperseal.infra.storage.errands import TEMPLATE, Errand
from paperseal.infra.storage.forms import FOUND, ORIGINAL, picture_name, template_name

router = APIRouter(prefix="/v1/blanks", tags=["forms"])

Sha256 = Annotated[str, Path(pattern=r"^[0-9a-f]{64}$")]
_A_FILE: dict[str, Any] = {"required": True, "content": {BINARY: {"schema": {"type": "string", "format": "binary"}}}}


@router.post("", status_code=201, openapi_extra={"requestBody": _A_FILE})
async def add_blank(api: Api, caller: FormManager, request: Request) -> StoredBlank:
    """The body is the file. The answer has the fields that it holds, and those that its lines and boxes suggest."""
    file = await request.body()
    await run_in_threadpool(record_access, api.objects, caller, None, f"blank/{digest(file)}/added")
    async with answered(api, caller.tenant, file) as (errand, answer):
        assert answer.blank
        return await run_in_threadpool(_keep, api, errand, file, answer.blank)


@router.get("/{sha256}")
def blank(api: Api, caller: FormManager, sha256: Sha256) -> StoredBlank:
    return stored_blank(api, caller.tenant, sha256)


@router.get("/{sha256}/pages/{page}/picture", **serves("image/jpeg"))
def blank_picture(api: Api, caller: FormManager, sha256: Sha256, page: Annotated[int, Path(ge=0, lt=1000)]) -> Response:
    """`page` is counted from 0."""
    if (picture := api.forms.blank_file(caller.tenant, sha256, picture_name(page))) is None:
        raise Problem(404, "no_such_page", "This tenant has no such blank, or the blank no such page.")
    record_access(api.objects, caller, None, f"blank/{sha256}/page/{page}")
    return Response(picture, media_type="image/jpeg")


def stored_blank(api: Context, tenant: str, sha256: str) -> StoredBlank:
    if (found := api.forms.blank_file(tenant, sha256, FOUND)) is None:
        raise Problem(404, "no_such_blank", "This tenant has no blank with that digest. Upload it again.")
    return StoredBlank.model_validate_json(found)


def _keep(api: Context, errand: Errand, file: bytes, found: Blank) -> StoredBlank:
    template = errand.content.get_named("results", TEMPLATE)
    stored = StoredBlank(**dict(found), sha256=digest(file), template_sha256=digest(template))

    def put(name: str, data: bytes) -> None:
        api.forms.put_blank_file(errand.tenant, stored.sha256, name, data)

    put(ORIGINAL, file)
    put(template_name(stored.template_sha256), template)
    for name in map(picture_name, range(len(found.pages))):
        put(name, errand.content.get_named("results", name))
    # Last, as it says that the rest is there.
    put(FOUND, stored.model_dump_json().encode())
    return stored
