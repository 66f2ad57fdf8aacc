"""The tenant's transparency log, and its access log."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse, Response
from pydantic import BaseModel

from paperseal.apps.api.checkpoints import awaited_checkpoint
from paperseal.apps.api.context import Api, Auditor, Context, Viewer
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.downloads import TEXT, attachment, serves
from paperseal.apps.api.routes.jobs import Position
from paperseal.core.lifecycle.events import AccessesLogged
from paperseal.evidence.keys import b64
from paperseal.evidence.merkle import consistency_proof, inclusion_proof
from paperseal.infra.storage.access_log import Access, AccessLog, record_access
from paperseal.infra.storage.archive import Archive
from paperseal.infra.storage.cosigned import cosigned
from paperseal.infra.views import queries

router = APIRouter(tags=["log"])

LINES = "application/x-ndjson"


class Proof(BaseModel):
    hashes: list[str]


class Stamp(BaseModel):
    checkpoint: str
    # The authority's RFC 3161 response, in base64. It covers the bytes of `checkpoint`.
    response: str


def _latest(api: Context, tenant: str) -> queries.SignedCheckpoint:
    if checkpoint := awaited_checkpoint(api.views, tenant):
        return checkpoint
    raise Problem(503, "not_recorded_yet", "The projector has not signed a checkpoint for this tenant yet.")


@router.get("/v1/log/checkpoint", **serves(TEXT))
def checkpoint(api: Api, caller: Viewer) -> Response:
    """The latest C2SP checkpoint. Keep it: it binds the operator to this history."""
    latest = _latest(api, caller.tenant)
    witnessed = cosigned(api.objects, caller.tenant, sizes=range(latest.size, latest.size + 1))
    return PlainTextResponse(next((note for note in witnessed if note.startswith(latest.note)), latest.note))


@router.get("/v1/log/inclusion")
def inclusion(api: Api, caller: Viewer, index: Position, size: Position) -> Proof:
    if not index < size <= _latest(api, caller.tenant).size:
        raise Problem(422, "out_of_range", "index must be less than size, and size at most the checkpoint's.")
    with api.views.connect() as db:
        return Proof(hashes=[b64(each) for each in inclusion_proof(index, size, queries.tree(db, caller.tenant))])


@router.get("/v1/log/consistency")
def consistency(api: Api, caller: Viewer, old: Position, new: Position) -> Proof:
    if not old <= new <= _latest(api, caller.tenant).size:
        raise Problem(422, "out_of_range", "old must be at most new, and new at most the checkpoint's size.")
    with api.views.connect() as db:
        return Proof(hashes=[b64(each) for each in consistency_proof(old, new, queries.tree(db, caller.tenant))])


@router.get("/v1/log/stamp")
def stamp(api: Api, caller: Viewer, covering: Annotated[int | None, Query(ge=0)] = None) -> Stamp:
    """The latest stamped checkpoint, or with `covering` the earliest that holds the event of that index."""
    archive = Archive(api.objects)
    sizes = archive.stamped_sizes(caller.tenant)
    if not (fitting := sizes[-1:] if covering is None else [size for size in sizes if size > covering]):
        raise Problem(404, "no_stamp", "No such checkpoint has been stamped by a timestamp authority.")
    note, token = archive.stamp(caller.tenant, fitting[0])
    return Stamp(checkpoint=note, response=b64(token))


@router.get("/v1/log/export", **serves(LINES))
def export(api: Api, caller: Auditor) -> Response:
    """This tenant's events, a DSSE envelope a line, then the checkpoint that covers them as `{"checkpoint": ...}`."""
    latest = _latest(api, caller.tenant)
    record_access(api.objects, caller, None, "export")
    witnessed = cosigned(api.objects, caller.tenant, sizes=range(latest.size + 1))

    def lines() -> Iterator[bytes]:
        for start, end in queries.spans(0, latest.size):
            with api.views.connect() as db:
                envelopes = queries.envelopes(db, caller.tenant, start, end)
            yield b"".join(each.dumps() + b"\n" for each in envelopes)
        yield json.dumps({"checkpoint": latest.note} | ({"witnessed": witnessed} if witnessed else {})).encode() + b"\n"

    return attachment(lines(), f"{caller.tenant}.jsonl", LINES)


@router.get("/v1/access-log")
def access_log(api: Api, caller: Auditor, day: date) -> list[Access]:
    """Every download and export of one day, in UTC."""
    return AccessLog(api.objects, caller.tenant).of_day(day)


@router.get("/v1/access-log/export", **serves(LINES))
def export_access_log(api: Api, caller: Auditor, size: Position) -> Response:
    """The batches of the access log that the tenant's first `size` events sign for, one a line."""
    log = AccessLog(api.objects, caller.tenant)

    def lines() -> Iterator[bytes]:
        after = -1
        while True:
            with api.views.connect() as db:
                entries = queries.access_batches(db, caller.tenant, after=after, before=size, limit=100)
            if not entries:
                return
            after = entries[-1].event.tenant_seq
            batches = (each.event.body for each in entries if isinstance(each.event.body, AccessesLogged))
            yield from (data + b"\n" for data in map(log.read, batches) if data)

    return attachment(lines(), f"{caller.tenant}.jsonl.accesses", LINES)
