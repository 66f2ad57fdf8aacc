"""Where each tenant's objects lie in the store. Outside `tenants/`, most parts of the system name their own."""

from paperseal.core.record import digest

LANGUAGES = "workers/languages"
# The api's requests for pictures of published pages.
DRAWINGS = "errands/drawings"
# The janitor's note that nothing of a tenant's is left as the first release stored it.
MIGRATED = "migrated"


def inbox(tenant: str, ref: str = "") -> str:
    """The quarantine. It is the only place to which a caller's reference can point."""
    return f"tenants/{tenant}/inbox/{ref}"


def taken_upload(tenant: str, ref: str = "") -> str:
    """A note of which job took an upload."""
    return f"tenants/{tenant}/taken/{ref and digest(ref.encode())}".rstrip("/")


def submission(tenant: str, job: str = "", sha256: str = "") -> str:
    """A submission, until its job has taken its uploads."""
    return f"tenants/{tenant}/envelopes/{job}/{sha256}".rstrip("/")


def request(tenant: str, job: str) -> str:
    """Binds a job's id to the first request that used it."""
    return f"tenants/{tenant}/requests/{job}"


def former_marks(tenant: str) -> tuple[str, str]:
    """The folders in which the first release marked a job as promised, and as erased."""
    return f"tenants/{tenant}/promised", f"tenants/{tenant}/erased"


def janitor_cursor(tenant: str, name: str) -> str:
    return f"tenants/{tenant}/janitor/{name}"


def ended_session(session: str = "") -> str:
    return f"sessions/ended/{session}".rstrip("/")


def webhook_control(*parts: str) -> str:
    """By tenant and endpoint. It is one small folder, so that one listing tells the sender of every change."""
    return "/".join(("webhooks/control", *parts))


def webhook_state(*parts: str) -> str:
    """By tenant and endpoint. Only the sender writes here."""
    return "/".join(("webhooks/state", *parts))


def job_folder(tenant: str, job: str = "") -> str:
    return f"tenants/{tenant}/jobs/{job}".rstrip("/")


def checkpoint(tenant: str = "") -> str:
    return f"archive/checkpoints/{tenant}".rstrip("/")


def is_bookkeeping(key: str) -> bool:
    """Whether a backup copies the object as it is: it is no content, key, form or evidence, and is not made again."""
    match key.split("/"):
        case ["tenants", _, folder, *_]:
            return folder not in ("jobs", "inbox", "envelopes", "taken")
        case [top, *_]:
            return top not in ("keys", "archive", "ledger", "backups", "doctor", "restoring", "forms", "errands")
    return False
