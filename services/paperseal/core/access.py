"""Who a token stands for, and what each role may do."""

from enum import StrEnum
from functools import cached_property
from typing import Literal

from pydantic import AwareDatetime

from paperseal.core.record import Actor, Digest, Record, TenantId, digest

UserRole = Literal["submitter", "reviewer", "operator", "auditor"]


class Right(StrEnum):
    SEE_JOBS = "see jobs"
    SUBMIT = "submit jobs"
    READ_CONTENT = "read documents"
    CANCEL = "cancel jobs"
    REVIEW = "review jobs"
    AMEND = "amend jobs"
    REDACT = "redact jobs"
    OPERATE = "replay, hold or erase jobs"
    MANAGE_WEBHOOKS = "manage webhooks"
    MANAGE_FORMS = "manage forms"
    AUDIT = "export the logs"


RIGHTS: dict[UserRole, set[Right]] = {
    "submitter": {Right.SEE_JOBS, Right.SUBMIT, Right.READ_CONTENT, Right.CANCEL, Right.AMEND},
    "reviewer": {Right.SEE_JOBS, Right.READ_CONTENT, Right.REVIEW, Right.AMEND, Right.REDACT},
    "operator": {Right.SEE_JOBS, Right.CANCEL, Right.OPERATE, Right.MANAGE_WEBHOOKS, Right.MANAGE_FORMS},
    "auditor": {Right.SEE_JOBS, Right.AUDIT},
}


class Caller(Record):
    tenant: TenantId
    subject: Actor
    roles: tuple[UserRole, ...]

    def may(self, right: Right) -> bool:
        return any(right in RIGHTS[role] for role in self.roles)


class Token(Caller):
    """Only the token's digest is kept."""

    sha256: Digest
    issued: AwareDatetime

    @property
    def id(self) -> str:
        return self.sha256[:12]


class Tokens(Record):
    tokens: tuple[Token, ...] = ()

    @cached_property
    def _by_digest(self) -> dict[str, Token]:
        return {token.sha256: token for token in self.tokens}

    def find(self, secret: str) -> Token | None:
        return self.with_digest(digest(secret.encode()))

    def with_digest(self, sha256: str) -> Token | None:
        return self._by_digest.get(sha256)
