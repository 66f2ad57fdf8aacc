"""The API's answers, as values or as errors."""

from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from paperseal.client.errors import ApiError
from paperseal.errors import TooNew

M = TypeVar("M", bound=BaseModel)


def parsed(model: type[M], response: httpx.Response) -> M:
    """A later release's answers have more fields, which this one does without."""
    try:
        return model.model_validate_json(response.content, extra="ignore")
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise ApiError(response.status_code, "http_error", _not_ours(response)) from None
        raise TooNew("The server's answer") from None


def _not_ours(response: httpx.Response) -> str:
    return f"{response.url.host} answered {response.status_code}. Is it paperseal's address?"


def checked(response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    response.read()
    problem = response.json() if response.headers.get("content-type") == "application/problem+json" else {}
    asked = response.headers.get("retry-after", "")
    retry_after_s = (float(asked) if asked.isdecimal() else 1) if response.status_code in (429, 502, 503, 504) else None
    detail = problem.get("detail", _not_ours(response))
    raise ApiError(response.status_code, problem.get("code", "http_error"), detail, retry_after_s)
