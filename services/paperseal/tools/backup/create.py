"""Copies a deployment while it runs. Its store holds all the evidence too, so no topic has to be copied."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain
from pathlib import Path

from paperseal.core.lifecycle.job import State
from paperseal.errors import UserError
from paperseal.hashing import file_sha256
from paperseal.infra.runtime.config_files import read_file, read_trust
from paperseal.infra.runtime.home import write_atomically
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage import access_log, forms, layout
from paperseal.infra.storage.archive import Archive
from paperseal.infra.storage.content import ENCRYPTED, ContentStore, job_of_object
from paperseal.infra.storage.inbox import Inbox
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.storage.objects import Listed
from paperseal.infra.views import queries
from paperseal.infra.views.database import connect
from paperseal.tools.backup import keys_part
from paperseal.tools.backup.cut import Cut, cut_archive, wait_for_submissions
from paperseal.tools.backup.inventory import (
    INVENTORY,
    SUMMARY,
    Item,
    Summary,
    home_files,
    in_parallel,
    items,
    write_item,
)


def create_backup(
    settings: Settings, folder: Path, *, wait_s: float, keys: bool, earlier: Path | None = None
) -> Summary:
    """What `earlier` has already is linked from there, so each backup is whole by itself."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Choose a new folder.")
    if earlier and not (earlier / SUMMARY).exists():
        raise UserError(f"{earlier} has no {SUMMARY}, so it is not a finished backup.")
    files = {name: path for name, path in home_files(settings).items() if keys or not name.startswith("keys/")}
    files = {name: path for name, path in files.items() if path != settings.witnesses_file or path.exists()}
    needed = [*files.values(), *([settings.content_key_file] if keys else [])]
    if absent := [path for path in needed if not path.exists()]:
        raise UserError(f"{absent[0]} is missing. Run this where all keys and files are, or pass --no-keys.")
    taken, copy = datetime.now(UTC), _Copy(settings, folder, earlier)
    wait_for_submissions(settings, copy.views, wait_s=wait_s)

    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    # These come after the evidence: the trust file must know every key that signed it.
    own = (write_item(folder, Item("home", name), [read_file(path, bytes)]) for name, path in files.items())
    count = 0
    with (folder / INVENTORY).open("w") as inventory:
        for item in chain(copy.objects(wait_s), own):
            inventory.write(json.dumps(item) + "\n")
            count += 1 if item.kind == "objects" else 0
    # Last, so that they open everything that was copied, but for what has been erased meanwhile.
    earlier_keys = earlier and earlier / keys_part.FOLDER
    keys_part.write_keys_part(settings, folder / keys_part.FOLDER, content_key=keys, earlier=earlier_keys)
    summary = Summary(
        deployment=read_trust(settings.trust_file).deployment,
        taken=taken,
        partitions=settings.partitions,
        events={tenant: cut.size for tenant, cut in copy.cuts.items()},
        objects=count,
        inventory_sha256=file_sha256(folder / INVENTORY),
    )
    os.sync()
    write_atomically(folder / SUMMARY, summary.model_dump_json(indent=2).encode())
    return summary


class _Copy:
    def __init__(self, settings: Settings, folder: Path, earlier: Path | None) -> None:
        self._settings, self._folder, self._earlier = settings, folder, earlier
        self._store = ContentStore(settings)
        self._copied_earlier = {each.name: each for each in items(earlier) if each.kind == "objects"} if earlier else {}
        self.views = connect(settings.database_url)
        self.cuts: dict[str, Cut] = {}

    def objects(self, wait_s: float) -> Iterator[Item]:
        """The order is what makes a copy of a running system whole.

        1. Notes of progress, such as the janitor's and the webhooks'. None is then ahead of the evidence.
        2. The evidence, up to a checkpoint for each tenant.
        3. The content of the jobs in that evidence. It was stored before the events that name it.
        4. The forms and the access log's batches, which were likewise stored before the events that name them.
        """
        objects = self._store.objects
        yield from self._copy_all(each for each in objects.list("") if layout.is_bookkeeping(each.key))  # 1
        archive = Archive(objects)
        self.cuts = cut_archive(self.views, archive, read_trust(self._settings.trust_file), wait_s=wait_s)
        for tenant, cut in self.cuts.items():
            yield from self._copy_all(archive.objects_through(tenant, cut.size))  # 2
            yield write_item(self._folder, Item("objects", layout.checkpoint(tenant)), [cut.note.encode()])
            self._take_waiting_uploads(tenant)
            yield from self._copy_all(self._content_through(tenant, cut.size))  # 3
        for folder in (*forms.FOLDERS, access_log.BATCHES):
            yield from self._copy_all(objects.list(folder))  # 4

    def _take_waiting_uploads(self, tenant: str) -> None:
        """As admission would. The inbox is never copied: what a producer puts there is not encrypted."""
        with self.views.connect() as db:
            found = [
                queries.jobs_page(db, tenant, state=state, limit=2**31 - 1)
                for state in (State.RECEIVED, State.DEAD_LETTERED)
            ]
        for _, job in chain(*found):
            with suppress(ContentErased):
                if job.request.parent is None:
                    Inbox(self._store, tenant).take(job.id, job.inputs, job.request)

    def _content_through(self, tenant: str, size: int) -> Iterator[Listed]:
        @lru_cache(1000)
        def is_in_the_evidence(job: str) -> bool:
            with self.views.connect() as db:
                return (first := queries.first_seq(db, tenant, job)) is not None and first < size

        for each in self._store.objects.list(layout.job_folder(tenant)):
            if (owner := job_of_object(each.key)) and is_in_the_evidence(owner.job):
                if not each.key.endswith(ENCRYPTED):
                    raise UserError(
                        f"An earlier release's content is not all encrypted yet, so {self._folder} is not a backup. "
                        "Remove it, let the janitor run, and try again."
                    )
                yield each

    def _copy_all(self, listed: Iterator[Listed]) -> Iterator[Item]:
        return filter(None, in_parallel(self._copy, listed))

    def _copy(self, listed: Listed) -> Item | None:
        """None if the janitor has removed the object since the listing, so that nothing needs it."""
        known = self._copied_earlier.get(listed.key)
        if self._earlier and known and known.version == listed.version:
            known.path(self._folder).parent.mkdir(parents=True, exist_ok=True)
            # On another disk no link can be made, and the object is fetched like any other.
            with suppress(OSError):
                known.path(self._folder).hardlink_to(known.path(self._earlier))
                return known
        if (chunks := self._store.objects.open(listed.key)) is None:
            return None
        return write_item(self._folder, Item("objects", listed.key, version=listed.version), chunks)
