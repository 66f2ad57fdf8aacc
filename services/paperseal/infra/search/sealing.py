"""An entry is encrypted with a key of its job, so it is unreadable once that is destroyed."""

import zlib

from paperseal.core.lifecycle.events import Content
from paperseal.core.search.records import Entry
from paperseal.infra.storage import cipher

_PLACE = "search entry"


def content_kind(*, is_names: bool) -> Content:
    return "originals" if is_names else "outputs"


def sealed(entry: Entry, key: bytes) -> bytes:
    packed = zlib.compress(entry.model_dump_json(exclude_defaults=True).encode(), 1)
    return b"".join(cipher.encrypted([packed], key, _PLACE))


def unsealed(data: bytes, key: bytes) -> Entry:
    return Entry.model_validate_json(zlib.decompress(b"".join(cipher.decrypted([data], key, _PLACE))))
