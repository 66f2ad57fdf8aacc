"""Has a worker parse a file while a request waits."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.concurrency import run_in_threadpool

from paperseal.apps.api.context import Context
from paperseal.apps.api.problems import Problem
from paperseal.core.forms.definition import FormDefinition
from paperseal.core.reasons import Failure, Reason
from paperseal.infra.storage.errands import DEADLINE_S, Answer, Errand, Request

_LOOK_EVERY_S, _UNTAKEN_S, _GRACE_S = 0.15, 60, 20


@asynccontextmanager
async def answered(
    api: Context, tenant: str, file: bytes, *, form: FormDefinition | None = None
) -> AsyncIterator[tuple[Errand, Answer]]:
    """Raises a Problem if the file cannot be used. Nothing of the errand outlasts the block."""
    if (policy := api.service.policy().tenants.get(tenant)) is None:
        raise Problem.refusal(Reason.UNKNOWN_TENANT)
    errand = Errand.new(api.content, tenant)
    try:
        await run_in_threadpool(errand.ask, Request(max_pixels=policy.max_pixels, form=form), file)
        answer = await _awaited(api, errand)
        if answer is None or answer.failed:
            raise Problem(503, "no_worker", "No processing worker read the file. Check that one runs, and try again.")
        if answer.problem:
            code, what = ("invalid_copy", "filled copy") if form else ("invalid_blank", "blank")
            raise Problem(422, code, f"The {what} cannot be used. {answer.problem}")
        yield errand, answer
    finally:
        # What cannot be removed now, the janitor removes.
        with suppress(Failure):
            await run_in_threadpool(errand.remove)


async def _awaited(api: Context, errand: Errand) -> Answer | None:
    deadline, is_taken = time.monotonic() + _UNTAKEN_S, False
    while time.monotonic() < deadline and not api.service.stopping.is_set():
        await asyncio.sleep(_LOOK_EVERY_S)
        if is_taken:
            if answer := await run_in_threadpool(errand.answer):
                return answer
        elif is_taken := await run_in_threadpool(errand.is_taken):
            deadline = time.monotonic() + DEADLINE_S + _GRACE_S
    return None
