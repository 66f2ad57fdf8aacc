"""A job's content. All of it is written, read and removed here, encrypted with a key for each job and kind."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from paperseal.core.identity import Naming
from paperseal.core.lifecycle.events import Content
from paperseal.core.lifecycle.job import Job
from paperseal.core.reasons import Failure, Reason
from paperseal.core.record import digest
from paperseal.hashing import file_sha256
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage import cipher, layout
from paperseal.infra.storage.keyring import DESTROYED, NAMING, ContentErased, Keyring
from paperseal.infra.storage.objects import CHUNK_BYTES, ObjectStore, checked

# A picture of a page shows all that its original did, and is listed among the results. So it goes when either does.
Kind = Content | Literal["pictures"]
KINDS: tuple[Kind, ...] = (*get_args(Content), "pictures")
# A kind, and an item's name. That is mostly its SHA-256, so that a late writer can never change it.
Item = tuple[Kind, str]
# The first release stored content in the clear, under the same names without this ending.
ENCRYPTED = ".enc"
_JPEG = b"\xff\xd8"


class KeyOwner(NamedTuple):
    tenant: str
    job: str
    kind: str


def key_name(tenant: str, job: str, kind: str) -> str:
    return f"jobs/{tenant}/{job}.{kind}"


def job_of_key(name: str) -> KeyOwner | None:
    """None for a key of the whole deployment."""
    match name.replace(".", "/").split("/"):
        case ["jobs", tenant, job, kind]:
            return KeyOwner(tenant, job, kind)
    return None


def job_of_object(key: str) -> KeyOwner | None:
    """None for an object that is no job's content."""
    match key.split("/"):
        case ["tenants", tenant, "jobs", job, name]:
            return KeyOwner(tenant, job, name.partition("-")[0])
    return None


def kinds_gone(job: Job) -> tuple[Kind, ...]:
    gone = tuple(kind for kind in get_args(Content) if not job.has(kind))
    return gone if job.has("originals") and job.has("results") else (*gone, "pictures")


class ContentStore:
    def __init__(self, settings: Settings) -> None:
        self.objects = ObjectStore(settings.store_url)
        self.keyring = Keyring(settings)

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.keyring.obtain(NAMING))

    def of(self, tenant: str, job: str) -> "JobContent":
        return JobContent(self, tenant, job)


class JobContent:
    """Keep it for one task or request only: it remembers the keys that it has used."""

    def __init__(self, store: ContentStore, tenant: str, job: str) -> None:
        self._objects, self._keyring = store.objects, store.keyring
        self._folder = layout.job_folder(tenant, job)
        self._key_name = partial(key_name, tenant, job)
        self._keys: dict[Kind, bytes] = {}

    def put(self, kind: Kind, data: bytes | Path) -> str:
        """Stores an item under the SHA-256 of its plain bytes, and returns that."""
        if isinstance(data, bytes):
            self.put_named(kind, sha256 := digest(data), data)
        else:
            with data.open("rb") as file:
                self.put_named(kind, sha256 := file_sha256(data), iter(partial(file.read, CHUNK_BYTES), b""))
        return sha256

    def put_named(self, kind: Kind, name: str, data: bytes | Iterable[bytes]) -> None:
        """Raises ContentErased if that kind has been erased or has expired."""
        place, chunks = self._place(kind, name), [data] if isinstance(data, bytes) else data
        self._objects.put_chunks(place, cipher.encrypted(chunks, self.key(kind), place))
        # A removal destroys the key before it lists the objects, so one of us will remove this one.
        if self.is_gone(kind):
            self._objects.delete(place)
            raise ContentErased

    def chunks(self, kind: Kind, sha256: str, *, size: int | None = None) -> Iterator[bytes]:
        return checked(self.named_chunks(kind, sha256), sha256=sha256, size=size)

    def get(self, kind: Kind, sha256: str) -> bytes:
        return b"".join(self.chunks(kind, sha256))

    def named_chunks(self, kind: Kind, name: str) -> Iterator[bytes]:
        """The cipher vouches for them, as the name need not be their digest."""
        for place in self._places(kind, name):
            if (stored := self._objects.open(place)) is None:
                continue
            if not place.endswith(ENCRYPTED):
                yield from checked(stored, sha256=name)
            elif key := self._keys.get(kind) or self._keyring.find(self._key_name(kind)):
                self._keys[kind] = key
                yield from cipher.decrypted(stored, key, place)
            else:
                raise Failure(Reason.STORAGE_FAULT)
            return
        raise ContentErased if self.is_gone(kind) else Failure(Reason.OBJECT_MISSING)

    def get_named(self, kind: Kind, name: str) -> bytes:
        return b"".join(self.named_chunks(kind, name))

    def get_if_present(self, kind: Kind, name: str) -> bytes | None:
        try:
            return self.get_named(kind, name)
        except Failure as failure:
            if isinstance(failure, ContentErased) or failure.reason is Reason.OBJECT_MISSING:
                return None
            raise

    def has(self, kind: Kind, name: str) -> bool:
        return any(map(self._objects.exists, self._places(kind, name)))

    def key(self, kind: Kind) -> bytes:
        if kind not in self._keys:
            self._keys[kind] = self._keyring.obtain(self._key_name(kind))
        return self._keys[kind]

    def has_keys(self) -> bool:
        """True from a job's first upload on, and after its erasure too."""
        return self._keyring.wrapped(self._key_name("originals")) is not None

    def is_gone(self, kind: Kind) -> bool:
        return self._keyring.wrapped(self._key_name(kind)) == DESTROYED

    def remove(self, kind: Kind, name: str) -> None:
        self._objects.delete(self._place(kind, name))

    def destroy_keys(self, kinds: Iterable[Kind]) -> None:
        for kind in kinds:
            self._keyring.destroy(self._key_name(kind))

    def remove_for_good(self, kinds: Collection[Kind]) -> int:
        """Destroys the keys first. Returns how many objects it removed."""
        self.destroy_keys(kinds)
        self.encrypt_plain_items()
        doomed = tuple(f"{self._folder}/{kind}-" for kind in kinds)
        removed = self._delete([key for key in self._stored() if key.startswith(doomed)])
        if set(kinds) == set(KINDS):
            self._objects.tidy(self._folder)
        return removed

    def keep_only(self, items: Collection[Item], *, tidy_before_ms: int) -> int:
        wanted = {place for item in items for place in self._places(*item)}
        removed = self._delete([key for key in self._stored() if key not in wanted])
        self._objects.tidy(self._folder, older_than_ms=tidy_before_ms)
        return removed

    def encrypt_plain_items(self) -> None:
        """Migrates what the first release stored. The plain object goes last, so a kill loses nothing."""
        for place in [key for key in self._stored() if not key.endswith(ENCRYPTED)]:
            kinds = {f"{self._folder}/{kind}": kind for kind in KINDS}
            prefix, _, name = place.rpartition("-")
            if prefix in kinds and (plain := self._objects.open(place)):
                first = next(plain, b"")
                kind = "pictures" if kinds[prefix] == "results" and first.startswith(_JPEG) else kinds[prefix]
                with suppress(ContentErased):
                    self.put_named(kind, name, chain([first], plain))
            self._objects.delete(place)

    def _place(self, kind: Kind, name: str) -> str:
        return f"{self._folder}/{kind}-{name}{ENCRYPTED}"

    def _places(self, kind: Kind, name: str) -> tuple[str, ...]:
        """Where to look, in order. The first comes again, as the migration may have moved the item meanwhile."""
        plain = f"{self._folder}/{'results' if kind == 'pictures' else kind}-{name}"
        return self._place(kind, name), plain, self._place(kind, name)

    def _stored(self) -> Iterator[str]:
        return (each.key for each in self._objects.list(self._folder))

    def _delete(self, keys: list[str]) -> int:
        for key in keys:
            self._objects.delete(key)
        return len(keys)
