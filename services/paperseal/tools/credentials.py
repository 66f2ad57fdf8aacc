"""Changes to the operator's files: trust, policy, tokens and private keys."""

import fcntl
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from paperseal.core.access import Token, Tokens, UserRole
from paperseal.core.record import TENANT_PATTERN, digest
from paperseal.errors import UserError
from paperseal.evidence.keys import Role, Signer, Trust, TrustedKey
from paperseal.evidence.succession import MOST_KEPT, succession, successions_in
from paperseal.infra.runtime.config_files import read_key, read_policy, read_tokens, read_trust
from paperseal.infra.runtime.home import write_atomically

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
    lineage: list[str] = []
    if role == "projector" and key_file.exists():
        lineage = [*successions_in(key_file.read_bytes()), succession(trust.deployment, read_key(key_file), signer)]
    write_atomically(key_file, signer.to_pem() + "".join(lineage[-MOST_KEPT:]).encode())
    return signer.keyid


def end_key(trust_file: Path, keyid: str, **end: datetime) -> None:
    """`end` is `not_after` or `revoked`. `keyid` may be shortened."""
    with _changing(trust_file):
        trust = read_trust(trust_file)
        if len(keyid) < 8 or len([key for key in trust.keys if key.keyid.startswith(keyid)]) != 1:
            raise UserError("No single key has that id. `paperseal keys list` shows them.")

        def ended(key: TrustedKey) -> TrustedKey:
            # A period is only ever shortened.
            return key.model_copy(update={name: min(at, getattr(key, name) or at) for name, at in end.items()})

        keys = tuple(ended(key) if key.keyid.startswith(keyid) else key for key in trust.keys)
        _save(trust_file, Trust(deployment=trust.deployment, keys=keys), public=True)


def add_tenant(policy_file: Path, name: str, own_settings: str = "") -> None:
    """Appends to the file, so that the operator's comments survive."""
    if not re.fullmatch(TENANT_PATTERN, name):
        raise UserError("A tenant's name is up to 63 lower-case letters, digits, dashes and underscores.")
    with _changing(policy_file):
        if name in read_policy(policy_file).tenants:
            return
        before = policy_file.read_bytes()
        write_atomically(policy_file, before + f"\n[tenants.{name}]\n{own_settings}".encode())
        try:
            read_policy(policy_file)
        except UserError:
            write_atomically(policy_file, before)
            raise


def token_id(secret: str) -> str:
    return digest(secret.encode())[:12]


def issue_token(tokens_file: Path, tenant: str, subject: str, roles: Sequence[UserRole]) -> str:
    secret = f"pst_{secrets.token_urlsafe(32)}"
    token = Token(tenant=tenant, subject=subject, roles=tuple(roles), sha256=digest(secret.encode()), issued=_now())
    with _changing(tokens_file):
        known = read_tokens(tokens_file).tokens if tokens_file.exists() else ()
        _save(tokens_file, Tokens(tokens=(*known, token)))
    return secret


def revoke_token(tokens_file: Path, short_id: str) -> None:
    with _changing(tokens_file):
        known = read_tokens(tokens_file).tokens
        if len(kept := tuple(token for token in known if token.id != short_id)) == len(known):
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
