"""What the routes share: the api's connections, the caller, and the job in the address."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from paperseal.api.problems import Problem
from paperseal.api.waiting import Waiting
from paperseal.bus.sender import Sender
from paperseal.core.access import Caller, Right
from paperseal.core.job import Job
from paperseal.runtime.files import Watched, read_tokens
from paperseal.runtime.service import Service
from paperseal.storage.objects import Objects
from paperseal.storage.requests import was_promised
from paperseal.views import queries
from paperseal.views.database import connect

BROKER_TIMEOUT_S = 10


class Context:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        self.service = service
        self.tokens = Watched(settings.tokens_file, read_tokens)
        self.objects = Objects(settings.store_url)
        self.views = connect(settings.database_url)
        self.sender = Sender(settings, service.signer, give_up_after_s=BROKER_TIMEOUT_S)
        self.waiting = Waiting(self.views, stopping=service.stopping.is_set)

    def find_job(self, tenant: str, job_id: str) -> Job | None:
        """None for a job that was promised, but is not in the views yet."""
        with self.views.connect() as db:
            job = queries.job(db, tenant, job_id)
        if job is None and not was_promised(self.objects, tenant, job_id):
            raise Problem(404, "no_such_job", "This tenant has no job with that id.")
        return job

    def job(self, tenant: str, job_id: str) -> Job:
        if job := self.find_job(tenant, job_id):
            return job
        raise Problem(503, "not_recorded_yet", "The job is received, but the views have not caught up. Try again.")


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Api = Annotated[Context, Depends(_context)]
JobId = Annotated[str, Path(pattern=r"^[0-9a-f]{32}$")]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def require(caller: Caller, right: Right) -> Caller:
    if not caller.may(right):
        raise Problem(403, "forbidden", f"This token's roles may not {right}.")
    return caller


def _caller_who_may(right: Right) -> Callable[..., Awaitable[Caller]]:
    async def check(api: Api, bearer: _Bearer) -> Caller:
        if bearer is None or (token := api.tokens().find(bearer.credentials)) is None:
            detail = "Send a valid token as `Authorization: Bearer TOKEN`."
            raise Problem(401, "unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})
        return require(token, right)

    return check


Viewer = Annotated[Caller, Depends(_caller_who_may(Right.SEE_JOBS))]
Submitter = Annotated[Caller, Depends(_caller_who_may(Right.SUBMIT))]
ContentReader = Annotated[Caller, Depends(_caller_who_may(Right.READ_CONTENT))]
Canceller = Annotated[Caller, Depends(_caller_who_may(Right.CANCEL))]
Reviewer = Annotated[Caller, Depends(_caller_who_may(Right.REVIEW))]
Operator = Annotated[Caller, Depends(_caller_who_may(Right.OPERATE))]
Auditor = Annotated[Caller, Depends(_caller_who_may(Right.AUDIT))]
