"""Errors as RFC 9457 problem details."""

from http import HTTPStatus
from typing import Self

import structlog
from confluent_kafka import KafkaException
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from paperseal.apps.api.mistakes import first_mistake
from paperseal.core.forms.definition import BadForm
from paperseal.core.lifecycle.backlog import RETRY_AFTER_S
from paperseal.core.reasons import Failure, Reason
from paperseal.errors import PapersealError, TooNew
from paperseal.infra.runtime import metrics
from paperseal.infra.storage.keyring import ContentErased

MEDIA_TYPE = "application/problem+json"
_STATUS = {
    Reason.REQUEST_TOO_LARGE: 413,
    Reason.TOO_LARGE: 413,
    Reason.MEDIA_TYPE_NOT_ALLOWED: 415,
    Reason.BACKLOG_FULL: 429,
    Reason.UNKNOWN_TENANT: 403,
    Reason.REVIEW_REQUIRED: 403,
}
_FIELDS = {Reason.REFERENCE_REQUIRED: "reference", Reason.CONSENT_REQUIRED: "consent"}


class ProblemDetails(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    code: str
    retryable: bool
    # The field of the request that is at fault, where one is.
    field: str | None = None


class Problem(PapersealError):
    def __init__(
        self, status: int, code: str, detail: str, *, field: str | None = None, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(code)
        self.status, self.code, self.detail, self.field = status, code, detail, field
        self.headers = headers or {}

    @classmethod
    def refusal(cls, reason: Reason, detail: str | None = None, *, field: str | None = None) -> Self:
        metrics.refusals.labels(reason).inc()
        return cls(_STATUS.get(reason, 422), reason.value, detail or reason.message, field=field or _FIELDS.get(reason))

    def response(self) -> Response:
        retry = {408: 1, 429: RETRY_AFTER_S, 503: 1}.get(self.status)
        body = ProblemDetails(
            type=f"urn:paperseal:problem:{self.code}",
            title=self.code.replace("_", " ").capitalize(),
            status=self.status,
            detail=self.detail,
            code=self.code,
            retryable=retry is not None,
            field=self.field,
        )
        headers = self.headers | ({"Retry-After": str(retry)} if retry else {})
        return JSONResponse(body.model_dump(exclude_none=True), self.status, headers, MEDIA_TYPE)


def as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case BadForm():
            return Problem(422, "invalid_form", str(error))
        case RequestValidationError():
            field, detail = first_mistake(error.errors())
            return Problem(422, "invalid_request", detail, field=field)
        case HTTPException(status_code=413):
            return Problem.refusal(Reason.REQUEST_TOO_LARGE, error.detail)
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return Problem(error.status_code, code, error.detail, headers=dict(error.headers or {}))
        case ClientDisconnect():
            return Problem(400, "incomplete_request", "The request ended early.")
        case ContentErased():
            return Problem(410, "content_gone", "The job's content was erased.")
        case Failure():
            reason = error.reason if error.reason is Reason.DISK_FULL else Reason.STORAGE_FAULT
            metrics.task_failures.labels("api", reason).inc()
            return Problem(503, reason.value, "The object store cannot be used just now. Try again.")
        case KafkaException() | BufferError():
            return Problem(503, "broker_unavailable", "Kafka did not acknowledge the request. It is safe to repeat.")
        case TooNew():
            return Problem(503, "upgrade_needed", "This api is older than the deployment's other services. Try again.")
        case DBAPIError():
            return Problem(503, "views_unavailable", "The status views cannot be read just now. Try again.")
    return Problem(500, Reason.INTERNAL_ERROR.value, "The request failed unexpectedly. See the api's log.")


def install(app: FastAPI) -> None:
    async def respond(_request: Request, error: Exception) -> Response:
        problem = as_problem(error)
        if problem.status >= 500:
            structlog.get_logger().warning("request_failed", code=problem.code, exc_info=error)
        return problem.response()

    known = (Problem, RequestValidationError, HTTPException, ClientDisconnect, Failure, KafkaException, BufferError)
    for kind in (*known, BadForm, TooNew, DBAPIError, Exception):
        app.add_exception_handler(kind, respond)
