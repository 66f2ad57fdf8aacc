"""What each role may do in the bucket, as an IAM policy. A new kind of object needs its place here."""

from typing import Any
from urllib.parse import urlsplit

_READ = ("s3:GetObject",)
_ADD = ("s3:PutObject", "s3:AbortMultipartUpload")
_REMOVE = ("s3:DeleteObject",)
_WRITE = (*_READ, *_ADD)
_ALL = (*_WRITE, *_REMOVE)

# A key is destroyed by overwriting it.
_KEYS = {"keys/jobs/*": _WRITE, "keys/naming": _READ, "keys/probe": _WRITE}
_WORKER = _KEYS | {"tenants/*/jobs/*": _ALL, "forms/revisions/*": _READ, "forms/records/*": _READ}
_TAKING_UPLOADS = _WORKER | {"tenants/*/inbox/*": _ALL, "tenants/*/taken/*": _WRITE, "keys/naming": _WRITE}
_RIGHTS: dict[str, dict[str, tuple[str, ...]]] = {
    "api": {
        "tenants/*": _ALL,
        "keys/*": _WRITE,
        "sessions/*": _ALL,
        "webhooks/*": _ALL,
        "access/*": _WRITE,
        "archive/*": _READ,
        "witnessed/*": _READ,
        "workers/*": _READ,
        "forms/*": _WRITE,
        "errands/*": _ALL,
    },
    "admission": _TAKING_UPLOADS
    | {"tenants/*": _READ, "tenants/*/envelopes/*": _WRITE, "tenants/*/requests/*": _WRITE},
    "processing": _WORKER | {"workers/*": _WRITE, "forms/blanks/*": _READ, "keys/forms": _READ, "errands/*": _ALL},
    "validation": _WORKER,
    "publication": _WORKER,
    "ledger": {"ledger/*": _WRITE, "archive/*": _READ},
    "projector": {"archive/*": _WRITE, "archive/heads/*": _REMOVE, "witnessed/*": _WRITE},
    "janitor": {
        "forms/*": _READ,
        "forms/blanks/*": _ALL,
        "errands/*": _ALL,
        "tenants/*": _ALL,
        "keys/*": _WRITE,
        "access/*": (*_READ, *_REMOVE),
        "archive/accesses/*": _WRITE,
    },
    "search": _KEYS | {"tenants/*/jobs/*": _WRITE, "errands/drawings/*": _ALL},
    "webhooks": {"webhooks/*": _ALL, "keys/webhooks": _WRITE, "keys/naming": _READ, "keys/probe": _WRITE},
    "backup": _TAKING_UPLOADS | {"*": _READ, "keys/*": _READ, "backups/*": _WRITE},
}
ROLES = tuple(_RIGHTS)


def role_policy(store_url: str, role: str, *, key_store_url: str | None = None) -> dict[str, Any]:
    buckets, statements = set(), []
    for keys, actions in (_RIGHTS[role] | {"doctor/*": _ALL}).items():
        bucket, root = _names(key_store_url if key_store_url and keys.startswith("keys/") else store_url)
        buckets.add(bucket)
        statements.append(_allow(actions, root + keys))
    # Without the right to list a bucket, S3 answers 403 for an object that is only missing.
    statements += [_allow(("s3:ListBucket",), bucket) for bucket in sorted(buckets)]
    return {"Version": "2012-10-17", "Statement": statements}


def upstream_policy(store_url: str, tenant: str) -> dict[str, Any]:
    _, root = _names(store_url)
    return {"Version": "2012-10-17", "Statement": [_allow(_ADD, f"{root}tenants/{tenant}/inbox/*")]}


def _names(store_url: str) -> tuple[str, str]:
    """The bucket's resource name, and how that of each of our objects begins."""
    address = urlsplit(store_url)
    bucket = f"arn:aws:s3:::{address.netloc}"
    return bucket, f"{bucket}/{address.path.strip('/')}".rstrip("/") + "/"


def _allow(actions: tuple[str, ...], resource: str) -> dict[str, Any]:
    return {"Effect": "Allow", "Action": list(actions), "Resource": [resource]}
