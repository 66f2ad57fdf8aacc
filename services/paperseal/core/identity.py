"""A job's id, and the digests by which the evidence refers to a caller's own words.

A reference, a key or a phrase may be short enough to guess, and so may a file once its redacted copy is out. So every
id, and whatever else follows from those words, is keyed with a secret.
"""

import hmac
from dataclasses import dataclass, field

from paperseal.core.record import canonical, digest
from paperseal.core.submission import Submission


@dataclass(frozen=True)
class Identity:
    job: str
    request_sha256: str


def plain_identity(submission: Submission) -> Identity:
    """Follows from the submission alone. The first release put it into the evidence as it is."""
    tenant, key = submission.tenant, submission.idempotency_key_sha256
    asked = [tenant, [each.sha256 for each in submission.inputs], submission.options.model_dump(mode="json")]
    if submission.split_phrase_sha256:
        asked.append(submission.split_phrase_sha256)
    # With the caller's reference in it, one file sent for two cases makes two jobs that can both be found.
    request = digest(canonical([*asked, submission.reference_sha256]))
    # A file that is sent again after a form was registered is to be read again. A key still names its first job.
    forms = f" forms {submission.forms_sha256}" if submission.forms_sha256 else ""
    named = f"{tenant} key {key}" if key else f"{tenant} request {request}{forms}"
    return Identity(digest(named.encode())[:32], request)


@dataclass(frozen=True)
class Naming:
    secret: bytes = field(repr=False)

    def keyed(self, plain_digest: str) -> str:
        return hmac.digest(self.secret, plain_digest.encode(), "sha256").hex()

    def spellings(self, plain_digest: str) -> tuple[str, str]:
        """As we record it, and as the first release did."""
        return self.keyed(plain_digest), plain_digest

    def identity(self, plain: Identity) -> Identity:
        return Identity(self.keyed(plain.job)[:32], self.keyed(plain.request_sha256))
