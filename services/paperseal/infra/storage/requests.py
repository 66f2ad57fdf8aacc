"""What the store can say of a request before the views can: which job it is, and whether that is known."""

from paperseal.core.identity import Identity, plain_identity
from paperseal.core.submission import Submission
from paperseal.infra.storage import layout
from paperseal.infra.storage.content import ContentStore


def identify(store: ContentStore, submission: Submission) -> Identity:
    """Keyed, unless the first release had the same request and gave it a plain id."""
    plain = plain_identity(submission)
    if submission.idempotency_key_sha256:
        came_before = store.objects.exists(layout.request(submission.tenant, plain.job))
    else:
        came_before = is_known(store, submission.tenant, plain.job)
    return plain if came_before else store.naming.identity(plain)


def bind_key(store: ContentStore, submission: Submission, identity: Identity) -> bool:
    """False if the submission's idempotency key belongs to another request."""
    if submission.idempotency_key_sha256 is None:
        return True
    request = identity.request_sha256.encode()
    return store.objects.put_if_absent(layout.request(submission.tenant, identity.job), request) == request


def is_known(store: ContentStore, tenant: str, job: str) -> bool:
    """Whether the api has promised the job or admission has taken it: either makes its first key."""
    content = store.of(tenant, job)
    if content.has_keys():
        return True
    if store.objects.exists(layout.janitor_cursor(tenant, layout.MIGRATED)):
        return False
    marks = (f"{folder}/{job}" for folder in layout.former_marks(tenant))
    # The migration makes the key before it removes these, so the key is asked for once more.
    return (
        any(map(store.objects.exists, marks))
        or any(store.objects.list(layout.job_folder(tenant, job)))
        or content.has_keys()
    )
