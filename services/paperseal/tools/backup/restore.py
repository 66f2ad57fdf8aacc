"""Restores a backup into an empty deployment. If it is cut short, it can be run again."""

from collections import deque
from pathlib import Path

from sqlalchemy import Engine

from paperseal.apps.projector.rebuild import rebuild_views
from paperseal.core.lifecycle.job import Job
from paperseal.core.submission import Submission
from paperseal.errors import UserError
from paperseal.infra.kafka.codec import decode
from paperseal.infra.kafka.consumers import read_to_end
from paperseal.infra.kafka.topics import create_topics
from paperseal.infra.runtime.config_files import read_trust
from paperseal.infra.runtime.home import write_atomically
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage import layout
from paperseal.infra.storage.content import KINDS, ContentStore, KeyOwner, job_of_key, job_of_object, kinds_gone
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.views import queries
from paperseal.infra.views.database import connect, migrate
from paperseal.tools.backup.inventory import Item, Summary, home_files, in_parallel, items
from paperseal.tools.backup.keys_part import CONTENT_KEY, WrappedKey, note_backup, summary_of, wrapped_keys
from paperseal.tools.restore_evidence import restore_evidence

# In the store while a restore is unfinished. It names the backup.
_UNDER_WAY = "restoring"


def restore_home(settings: Settings, folder: Path, summary: Summary, keys: Path | None) -> None:
    """A file that is there already is kept: it may know of keys and revocations that came after the backup."""
    if settings.partitions != summary.partitions:
        raise UserError(f"The backup's deployment was made with PAPERSEAL_PARTITIONS={summary.partitions}. Set that.")
    if settings.trust_file.exists() and read_trust(settings.trust_file).deployment != summary.deployment:
        raise UserError(f"{settings.trust_file} is another deployment's. Set PAPERSEAL_HOME to an empty folder.")
    saved_files = {folder / "home" / name: path for name, path in home_files(settings).items()}
    if keys:
        saved_files[keys / CONTENT_KEY] = settings.content_key_file
    for saved, path in saved_files.items():
        if not path.exists() and saved.exists():
            write_atomically(path, saved.read_bytes())
    if not settings.key_file("ledger").exists():
        raise UserError(f"The backup has no signing keys. Put them in {settings.keys_dir}, and run this again.")
    if keys and not settings.content_key_file.exists():
        raise UserError(f"{keys} has no {CONTENT_KEY}. Put it at {settings.content_key_file}, and run this again.")


def restore_data(settings: Settings, folder: Path, summary: Summary, keys: Path | None) -> list[Job]:
    """Returns the jobs whose content was erased after the backup was taken. Their evidence does not say so yet."""
    store = ContentStore(settings)
    objects = store.objects
    create_topics(settings)
    if objects.get_if_present(_UNDER_WAY) != summary.inventory_sha256.encode():
        _require_empty(settings, objects)
        objects.put(_UNDER_WAY, summary.inventory_sha256.encode())
    destroyed = {job_of_key(each.name) for each in wrapped_keys(keys) if not each.wrapped} if keys else set()
    unwanted = _uploads_of_jobs(folder, destroyed)

    def restore(item: Item) -> None:
        # The first release's backups hold content in the clear, which no missing key would stop.
        if item.kind == "objects" and job_of_object(item.name) not in destroyed and item.name not in unwanted:
            objects.put(item.name, item.path(folder))

    deque(in_parallel(restore, items(folder)), maxlen=0)
    restore_evidence(settings)
    if (found := rebuild_views(settings)) != (wanted := sum(summary.events.values())):
        raise UserError(f"The backup was taken of {wanted} events, but {found} came back. Run `paperseal audit`.")
    views = connect(settings.database_url)
    if keys:
        _restore_keys(store, views, keys)
        note_backup(store, summary_of(keys))
    objects.delete(_UNDER_WAY)
    with views.connect() as db:
        gone = {
            (each.tenant, each.job)
            for each in destroyed
            if each and all(each._replace(kind=kind) in destroyed for kind in KINDS)
        }
        jobs = (queries.job(db, *each) for each in sorted(gone))
        return [job for job in jobs if job and set(kinds_gone(job)) != set(KINDS)]


def _uploads_of_jobs(folder: Path, destroyed: set[KeyOwner | None]) -> set[str]:
    """The first release kept a job's uploads in the inbox for a day, and its backups have them."""
    found = set()
    for item in items(folder):
        match item.name.split("/"):
            case ["tenants", tenant, "envelopes", job, _] if KeyOwner(tenant, job, "originals") in destroyed:
                uploads = decode(item.path(folder).read_bytes(), Submission).uploads
                found |= {item.name, *(layout.inbox(tenant, each.ref) for each in uploads)}
    return found


def _restore_keys(store: ContentStore, views: Engine, keys: Path) -> None:
    def restore(key: WrappedKey) -> None:
        # The key of a later job would make the api say, for ever, that the job is on its way.
        with views.connect() as db:
            if (owner := job_of_key(key.name)) and queries.first_seq(db, owner.tenant, owner.job) is None:
                return
        store.keyring.put_wrapped(key.name, key.wrapped.encode())

    deque(in_parallel(restore, wrapped_keys(keys)), maxlen=0)
    store.keyring.require_usable()


def _require_empty(settings: Settings, objects: ObjectStore) -> None:
    views = connect(settings.database_url)
    migrate(views)
    with views.connect() as db:
        contents = {
            "the store": objects.list(""),
            "the database": iter(queries.log_sizes(db)),
            "the evidence topic": (
                each
                for number in range(settings.partitions)
                for each in read_to_end(settings, "evidence", "ledger", number)
            ),
        }
    for name, content in contents.items():
        if next(content, None) is not None:
            raise UserError(f"A backup is restored only into an empty deployment, and {name} is not empty.")
