"""A redaction's phrases, which only those can read who have both its own key and its parent's."""

from paperseal.core.redaction.order import Secret
from paperseal.infra.storage import cipher
from paperseal.infra.storage.content import JobContent

_PLACE = "redaction"


def sealed(secret: Secret, parent: JobContent) -> bytes:
    return b"".join(cipher.encrypted([secret.model_dump_json().encode()], parent.key("outputs"), _PLACE))


def unsealed(data: bytes, parent: JobContent) -> Secret:
    """Raises ContentErased once the parent's outputs are gone."""
    return Secret.model_validate_json(b"".join(cipher.decrypted([data], parent.key("outputs"), _PLACE)))
