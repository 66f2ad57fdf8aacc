"""A backup's `keys/`: all that is needed to decrypt it. The newest one serves every earlier backup too."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import AwareDatetime

from paperseal.core.record import Digest, Record, digest
from paperseal.errors import UserError
from paperseal.hashing import file_sha256
from paperseal.infra.runtime.config_files import read_file, read_trust
from paperseal.infra.runtime.home import flush_to_disk, write_atomically
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.objects import Listed
from paperseal.tools.backup.inventory import in_parallel, require_intact

FOLDER, CONTENT_KEY = "keys", "content.key"
_SUMMARY, _WRAPPED = "keys.json", "wrapped.jsonl"
# In the store, for `doctor`.
_LATEST = "backups/latest"


class KeysSummary(Record):
    format: Literal[1] = 1
    deployment: str
    taken: AwareDatetime
    wrapped_sha256: Digest
    # Of the file, whether or not it is here. None if whoever took the backup did not have it.
    content_key_sha256: Digest | None


class WrappedKey(NamedTuple):
    name: str
    # Empty if the key was destroyed.
    wrapped: str
    version: str


def write_keys_part(settings: Settings, part: Path, *, content_key: bool, earlier: Path | None = None) -> KeysSummary:
    store, taken = ContentStore(settings), datetime.now(UTC)
    known = {each.name: each for each in wrapped_keys(earlier)} if earlier and (earlier / _SUMMARY).exists() else {}

    def copy(key: Listed) -> WrappedKey:
        if key.key in known and known[key.key].version == key.version:
            return known[key.key]
        return WrappedKey(key.key, (store.keyring.wrapped(key.key) or b"").decode(), key.version)

    def content_key_now() -> bytes | None:
        return (
            read_file(settings.content_key_file, bytes) if content_key or settings.content_key_file.exists() else None
        )

    before = content_key_now()
    part.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (part / _WRAPPED).open("x") as lines:
        lines.writelines(json.dumps(each) + "\n" for each in in_parallel(copy, store.keyring.listed()))
    flush_to_disk(part / _WRAPPED)
    if content_key_now() != before:
        raise UserError(f"The content key was rotated meanwhile, so {part} is not whole. Remove it, and try again.")
    if before and content_key:
        write_atomically(part / CONTENT_KEY, before)
    summary = KeysSummary(
        deployment=read_trust(settings.trust_file).deployment,
        taken=taken,
        wrapped_sha256=file_sha256(part / _WRAPPED),
        content_key_sha256=digest(before) if before else None,
    )
    write_atomically(part / _SUMMARY, summary.model_dump_json(indent=2).encode())
    note_backup(store, summary)
    return summary


def note_backup(store: ContentStore, summary: KeysSummary) -> None:
    store.objects.put(_LATEST, summary.model_dump_json().encode())


def latest_keys_backup(store: ContentStore) -> KeysSummary | None:
    note = store.objects.get_if_present(_LATEST)
    return KeysSummary.model_validate_json(note) if note else None


def summary_of(part: Path) -> KeysSummary:
    return read_file(part / _SUMMARY, KeysSummary.model_validate_json)


def verify_keys_part(part: Path, deployment: str) -> KeysSummary:
    if not (part / _SUMMARY).exists():
        raise UserError(f"{part} has no {_SUMMARY}. Name the keys/ folder of the newest backup with --keys.")
    summary = summary_of(part)
    if summary.deployment != deployment:
        raise UserError(f"{part} holds the keys of another deployment.")
    require_intact(part / _WRAPPED, summary.wrapped_sha256)
    if summary.content_key_sha256 and (part / CONTENT_KEY).exists():
        require_intact(part / CONTENT_KEY, summary.content_key_sha256)
    return summary


def wrapped_keys(part: Path) -> Iterator[WrappedKey]:
    with (part / _WRAPPED).open() as lines:
        yield from (WrappedKey(*json.loads(line)) for line in lines)
