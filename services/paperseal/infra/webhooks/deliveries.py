"""Webhook endpoints and deliveries, and the rules of Standard Webhooks 1.0.0."""

import base64
import hmac
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from paperseal.core.lifecycle.job import State
from paperseal.core.reasons import Reason
from paperseal.core.status.left_out import LeftOut

SECRET_PREFIX = "whsec_"
ATTEMPTS_KEPT = 50

DeliveryState = Literal["pending", "delivered", "failed"]


class Endpoint(BaseModel):
    id: str
    url: str
    created: datetime
    created_by: str


class StoredEndpoint(Endpoint):
    secret: str
    # The size of the tenant's log when the endpoint was made: earlier events are not its concern.
    from_seq: int


_OnlyIfSet = Annotated[str | None, Field(exclude_if=lambda job: job is None)]


class Subject(BaseModel):
    tenant: str
    job_id: str
    state: State
    reason: Reason | None
    status_url: str
    left_out: tuple[LeftOut, ...] = ()
    # The job that this one redacts or amends. A published amendment supersedes it.
    redacts: _OnlyIfSet = None
    amends: _OnlyIfSet = None
    supersedes: _OnlyIfSet = None


class Message(BaseModel):
    """A delivery's body. It holds identifiers and codes only."""

    type: str
    timestamp: datetime
    data: Subject


class Attempt(BaseModel):
    time: datetime
    status: int | None = None
    error: Literal["timeout", "unreachable", "destination_refused"] | None = None
    retry_after_s: int | None = None

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


class Pause(BaseModel):
    """The receiver said that it is overloaded, or when to come back. Nothing is sent to it meanwhile."""

    until: datetime
    status: int


class Delivery(BaseModel):
    # The event's place in the tenant's log.
    number: int
    # The `webhook-id` header. It comes from the event's hash, so it is the same however often it is sent.
    id: str
    message: Message
    state: DeliveryState = "pending"
    due: datetime | None
    failures: int = 0
    attempts: list[Attempt] = []


def signed_headers(secret: str, message_id: str, unix_time: int, body: bytes) -> dict[str, str]:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{message_id}.{unix_time}.".encode() + body, "sha256")).decode()
    return {"webhook-id": message_id, "webhook-timestamp": str(unix_time), "webhook-signature": f"v1,{signature}"}


def after_attempt(
    delivery: Delivery, attempt: Attempt, delays_s: Sequence[float], *, now: datetime, jitter: float
) -> Delivery:
    """`jitter` is a random number from 0 to 1."""
    change: dict[str, object] = {"attempts": [*delivery.attempts, attempt][-ATTEMPTS_KEPT:], "due": None}
    if attempt.succeeded:
        return delivery.model_copy(update=change | {"state": "delivered"})
    change["failures"] = delivery.failures + 1
    if delivery.failures >= len(delays_s):
        return delivery.model_copy(update=change | {"state": "failed"})
    delay_s = max(delays_s[delivery.failures] * (1 + jitter / 5), attempt.retry_after_s or 0)
    return delivery.model_copy(update=change | {"due": now + timedelta(seconds=delay_s)})


def afresh(delivery: Delivery, *, now: datetime) -> Delivery:
    return delivery.model_copy(update={"state": "pending", "due": now, "failures": 0})
