"""Changes to the trust file, the tokens file and the private keys."""

import fcntl
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from paperseal.core.access import Token, Tokens, UserRole
from paperseal.core.record import digest
from paperseal.evidence.keys import Role, Signer, Trust
from paperseal.runtime.errors import UserError
from paperseal.runtime.files import read_tokens, read_trust
from paperseal.runtime.home import write_atomically

# Machines' clocks differ, and a record may be in flight while its key is replaced.
CLOCK_ALLOWANCE = timedelta(minutes=5)


def create_trust(trust_file: Path) -> None:
    _save(trust_file, Trust(deployment=f"paperseal/{secrets.token_hex(8)}", keys=()), public=True)


def create_key(trust_file: Path, key_file: Path, role: Role, *, tenant: str | None = None) -> str:
    """The trust file is written first, so that nothing is ever signed with a key that it lacks."""
    signer = Signer()
    key = signer.trusted_as(role, since=_now() - CLOCK_ALLOWANCE, tenant=tenant)
    with _changing(trust_file):
        trust = read_trust(trust_file)
        _save(trust_file, Trust(deployment=trust.deployment, keys=(*trust.keys, key)), public=True)
    write_atomically(key_file, signer.to_pem())
    return signer.keyid


def end_key(trust_file: Path, keyid: str, **end: datetime) -> None:
    """`end` is `not_after` or `revoked`. `keyid` may be shortened."""
    with _changing(trust_file):
        trust = read_trust(trust_file)
        if len(keyid) < 8 or len([key for key in trust.keys if key.keyid.startswith(keyid)]) != 1:
            raise UserError("No single key has that id. `paperseal keys list` shows them.")
        keys = tuple(key.model_copy(update=end) if key.keyid.startswith(keyid) else key for key in trust.keys)
        _save(trust_file, Trust(deployment=trust.deployment, keys=keys), public=True)


def issue_token(tokens_file: Path, tenant: str, subject: str, roles: Sequence[UserRole]) -> str:
    secret = f"pst_{secrets.token_urlsafe(32)}"
    token = Token(tenant=tenant, subject=subject, roles=tuple(roles), sha256=digest(secret.encode()), issued=_now())
    with _changing(tokens_file):
        known = read_tokens(tokens_file).tokens if tokens_file.exists() else ()
        _save(tokens_file, Tokens(tokens=(*known, token)))
    return secret


def revoke_token(tokens_file: Path, token_id: str) -> None:
    with _changing(tokens_file):
        known = read_tokens(tokens_file).tokens
        if len(kept := tuple(token for token in known if token.id != token_id)) == len(known):
            raise UserError("No token has that id. `paperseal tokens list` shows them.")
        _save(tokens_file, Tokens(tokens=kept))


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _save(path: Path, value: BaseModel, *, public: bool = False) -> None:
    text = value.model_dump_json(indent=2, exclude_none=True) + "\n"
    write_atomically(path, text.encode(), mode=0o644 if public else 0o600)


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
