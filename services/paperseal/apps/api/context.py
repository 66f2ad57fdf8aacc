"""What the routes share: the api's connections, the caller, and the job in the address."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.auth.sessions import CONSOLE_HEADER, COOKIE, Sessions
from paperseal.apps.api.job_waiter import JobWaiter
from paperseal.apps.api.pending_jobs import PendingJobs
from paperseal.apps.api.problems import Problem
from paperseal.core.access import Caller, Right
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.record import digest
from paperseal.core.status.job import JobStatus
from paperseal.core.submission import reference_digest
from paperseal.infra.kafka.sender import Sender
from paperseal.infra.runtime.config_files import Watched, read_tokens
from paperseal.infra.runtime.environment import load
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.search.index import Index
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.storage.requests import is_known
from paperseal.infra.views import lineage, queries
from paperseal.infra.views.database import connect
from paperseal.infra.webhooks.settings import WebhookSettings

BROKER_TIMEOUT_S = 10
IDENTITY_HEADER = "X-Paperseal-Identity"


class Context:
    def __init__(self, service: ServiceContext) -> None:
        settings = service.settings
        self.service = service
        self.tokens = Watched(settings.tokens_file, read_tokens)
        self.content = ContentStore(settings)
        self.objects = self.content.objects
        self.forms = FormStore(self.content)
        self.sessions = Sessions(service.signer, self.tokens, self.objects)
        self.destinations = load(WebhookSettings).destinations
        self.views = connect(settings.database_url)
        self.index = Index(settings.database_url)
        self.sender = Sender(settings, service.signer, give_up_after_s=BROKER_TIMEOUT_S)
        self.pending_jobs = PendingJobs()
        self.job_waiter = JobWaiter(service, self.views)

    def find_job(self, tenant: str, job_id: str) -> Job | None:
        """None for a job that was promised, but is not in the views yet."""
        with self.views.connect() as db:
            job = queries.job(db, tenant, job_id)
        if job is None and not is_known(self.content, tenant, job_id):
            raise Problem(404, "no_such_job", "This tenant has no job with that id.")
        return job

    def statuses(self, jobs: Sequence[Job]) -> list[JobStatus]:
        """Of one tenant's jobs, each with those that were made from it."""
        children = {}
        if parents := [job.id for job in jobs if job.state is State.PUBLISHED]:
            with self.views.connect() as db:
                children = lineage.children(db, jobs[0].tenant, parents)
        return [JobStatus.of(job, children.get(job.id, ())) for job in jobs]

    def status(self, job: Job) -> JobStatus:
        return self.statuses([job])[0]

    def reference_digests(self, tenant: str, reference: str) -> tuple[str, str]:
        return self.content.naming.spellings(reference_digest(tenant, reference))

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


async def _caller(api: Api, request: Request, bearer: _Bearer) -> Caller:
    caller: Caller | None = None
    if bearer:
        caller = api.tokens().find(bearer.credentials)
    # Another site can make a browser send our cookie, but not a header of its choosing.
    elif (cookie := request.cookies.get(COOKIE)) and (request.method == "GET" or CONSOLE_HEADER in request.headers):
        caller = await run_in_threadpool(api.sessions.caller, cookie)
    if caller is None:
        detail = "Send a valid token as `Authorization: Bearer TOKEN`."
        raise Problem(401, "unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})
    shown = request.headers.get(IDENTITY_HEADER, request.query_params.get("identity"))
    if shown not in (None, identity_of(caller)):
        detail = "Someone else has signed in with this browser since this page was opened, so nothing was done."
        raise Problem(409, "identity_changed", detail)
    return caller


def identity_of(caller: Caller) -> str:
    """A page sends it back, so that it never acts for anyone but the person whom it shows."""
    return digest(f"{caller.tenant} {caller.subject}".encode())[:16]


Anyone = Annotated[Caller, Depends(_caller)]


def _caller_who_may(right: Right) -> Callable[..., Awaitable[Caller]]:
    async def check(caller: Anyone) -> Caller:
        return require(caller, right)

    return check


Viewer = Annotated[Caller, Depends(_caller_who_may(Right.SEE_JOBS))]
Submitter = Annotated[Caller, Depends(_caller_who_may(Right.SUBMIT))]
ContentReader = Annotated[Caller, Depends(_caller_who_may(Right.READ_CONTENT))]
Canceller = Annotated[Caller, Depends(_caller_who_may(Right.CANCEL))]
Reviewer = Annotated[Caller, Depends(_caller_who_may(Right.REVIEW))]
Amender = Annotated[Caller, Depends(_caller_who_may(Right.AMEND))]
Redactor = Annotated[Caller, Depends(_caller_who_may(Right.REDACT))]
Operator = Annotated[Caller, Depends(_caller_who_may(Right.OPERATE))]
Auditor = Annotated[Caller, Depends(_caller_who_may(Right.AUDIT))]
WebhookManager = Annotated[Caller, Depends(_caller_who_may(Right.MANAGE_WEBHOOKS))]
FormManager = Annotated[Caller, Depends(_caller_who_may(Right.MANAGE_FORMS))]
