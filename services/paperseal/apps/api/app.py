"""The FastAPI application."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paperseal.apps.api import problems
from paperseal.apps.api.auth import sign_in
from paperseal.apps.api.body_limits import BodyLimits
from paperseal.apps.api.console import serving as console
from paperseal.apps.api.context import Context
from paperseal.apps.api.routes import (
    actions,
    amend,
    blanks,
    bundles,
    downloads,
    erasure,
    form_export,
    forms,
    jobs,
    published_pages,
    redact,
    review,
    saved_work,
    search,
    submit,
    transparency_log,
    upload_rules,
    webhooks,
)

# No answer may be cached or taken for a page: a document's text is the sender's, not ours.
_SAFE_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
}


def create_app(context: Context) -> FastAPI:
    schema = {"schema": problems.ProblemDetails.model_json_schema()}
    errors: dict[int | str, dict[str, Any]] = {
        codes: {"description": "A problem", "content": {problems.MEDIA_TYPE: schema}} for codes in ("4XX", "5XX")
    }
    # The stock documentation pages load scripts from elsewhere, so only /openapi.json is served.
    app = FastAPI(title="paperseal", version=version("paperseal"), docs_url=None, redoc_url=None, responses=errors)
    app.state.context = context
    app.add_middleware(BodyLimits)
    app.add_middleware(_SafeHeaders)
    problems.install(app)
    about_jobs = (submit, upload_rules, jobs, search, actions, erasure, amend, redact, review, saved_work, downloads)
    for module in (
        *about_jobs,
        bundles,
        published_pages,
        forms,
        blanks,
        form_export,
        transparency_log,
        webhooks,
        sign_in,
    ):
        app.include_router(module.router)
    console.install(app)
    return app


class _SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SAFE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, with_headers)
