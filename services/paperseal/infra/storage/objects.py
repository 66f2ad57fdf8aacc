"""The object store: a private folder, or S3 and its likes. A write is atomic, and durable once it returns."""

import errno
import hashlib
import math
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import obstore
import structlog
from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import LocalStore

from paperseal.core.reasons import Failure, Reason
from paperseal.infra.runtime.home import flush_to_disk
from paperseal.infra.storage.faults import StorageFault, cause_of, is_absent
from paperseal.infra.storage.s3 import open_bucket

CHUNK_BYTES = 1 << 20
# S3 takes no smaller part. Few parts at once keep a large upload's memory small.
_PART_BYTES = 5 << 20
# S3 answers 409 while another write or a delete of the key is under way. obstore takes that for "it exists".
_CONFLICT_DELAYS_S = (0, 0.05, 0.2, 0.5, 1)
# Two changes that are closer than this may leave a folder with the same time.
_COARSEST_FILE_TIME_NS = 3_000_000_000


@dataclass(frozen=True)
class Listed:
    key: str
    size: int
    modified_ms: int
    # Changes whenever the object does.
    version: str


class ObjectStore:
    def __init__(self, url: str) -> None:
        self._folder: Path | None = None
        # The folders that were flushed long after their last change, and the time of that change.
        self._flushed: dict[Path, int] = {}
        if url.startswith("file:"):
            self._folder = Path(unquote(urlsplit(url).path))
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._store = LocalStore(self._folder) if self._folder else open_bucket(url)

    def put(self, key: str, data: bytes | Path) -> None:
        with storage_faults():
            obstore.put(self._store, key, data, chunk_size=_PART_BYTES, max_concurrency=2)
            self.flush(key)

    def put_chunks(self, key: str, chunks: Iterable[bytes]) -> None:
        """If `chunks` raises, nothing is stored."""
        with storage_faults():
            file = self.writer(key)
            for chunk in chunks:
                file.write(chunk)
            file.close()
            self.flush(key)

    def put_if_absent(self, key: str, data: bytes) -> bytes:
        """Returns what the key holds afterwards."""
        for delay_s in _CONFLICT_DELAYS_S:
            time.sleep(delay_s)
            held: bytes | None = data
            with storage_faults():
                try:
                    obstore.put(self._store, key, data, mode="create")
                except (AlreadyExistsError, PreconditionError):
                    held = self.get_if_present(key)
            if held is not None:
                self.flush(key)
                return held
        raise StorageFault("S3 kept reporting a conflict over an object that it does not have.")

    def writer(self, key: str) -> "obstore.WritableFile":
        """For bytes that arrive bit by bit. Use it inside `storage_faults`; close it, then flush the key."""
        return obstore.open_writer(self._store, key, buffer_size=_PART_BYTES, max_concurrency=2)

    def flush(self, key: str) -> None:
        """obstore leaves a local file in the page cache, where a power cut would lose it and its new folders."""
        if self._folder:
            with storage_faults():
                flush_to_disk(self._folder / key)
                for parent in Path(key).parents:
                    self._flush_if_changed(self._folder / parent)

    def _flush_if_changed(self, folder: Path) -> None:
        began_ns, changed_ns = time.time_ns(), folder.stat().st_mtime_ns
        if self._flushed.get(folder) != changed_ns:
            flush_to_disk(folder)
            if changed_ns < began_ns - _COARSEST_FILE_TIME_NS:
                self._flushed[folder] = changed_ns

    def get(self, key: str, *, sha256: str | None = None) -> bytes:
        return b"".join(self.chunks(key, sha256=sha256))

    def get_if_present(self, key: str) -> bytes | None:
        chunks = self.open(key)
        return None if chunks is None else b"".join(chunks)

    def chunks(self, key: str, *, sha256: str | None = None, size: int | None = None) -> Iterator[bytes]:
        if (chunks := self.open(key)) is None:
            raise Failure(Reason.OBJECT_MISSING)
        yield from checked(chunks, sha256=sha256, size=size)

    def open(self, key: str) -> Iterator[bytes] | None:
        """None if there is no such object."""
        with storage_faults():
            try:
                return _streamed(obstore.get(self._store, key))
            except (FileNotFoundError, BaseError) as error:
                if _is_missing(error):
                    return None
                raise

    def exists(self, key: str) -> bool:
        with storage_faults():
            try:
                obstore.head(self._store, key)
            except (FileNotFoundError, BaseError) as error:
                if isinstance(error, FileNotFoundError) or _is_missing(error):
                    return False
                raise
        return True

    def keeps_versions(self, probe_key: str) -> bool:
        """Whether what is overwritten or deleted can be got back. S3 then gives each write a version."""
        with storage_faults():
            return self._folder is None and obstore.put(self._store, probe_key, b"")["version"] not in (None, "null")

    def list(self, folder: str) -> Iterator[Listed]:
        with storage_faults():
            for page in obstore.list(self._store, folder):
                for each in page:
                    modified_ms = int(each["last_modified"].timestamp() * 1000)
                    yield Listed(each["path"], each["size"], modified_ms, f"{each['e_tag']} {modified_ms}")

    def delete(self, key: str) -> None:
        with storage_faults():
            try:
                obstore.delete(self._store, key)
            except FileNotFoundError as error:
                if not is_absent(error):
                    raise

    def tidy(self, folder: str, *, older_than_ms: float = math.inf) -> None:
        """Removes what a listing does not show: a killed writer's partial files, and empty folders.

        On S3 a lifecycle rule that aborts incomplete multipart uploads does this.
        """
        root = self._folder and self._folder / folder
        for path in sorted([root, *root.rglob("*")], reverse=True) if root else ():
            with suppress(OSError):
                if path.stat().st_mtime * 1000 >= older_than_ms:
                    continue
                if path.is_dir():
                    path.rmdir()
                elif "#" in path.name:
                    path.unlink()


def checked(chunks: Iterable[bytes], *, sha256: str | None, size: int | None = None) -> Iterator[bytes]:
    """The last chunk is held back until the digest is checked, so no reader gets the whole of a wrong file."""
    hasher, held, length = hashlib.sha256(), b"", 0
    for chunk in filter(None, chunks):
        length += len(chunk)
        if size is not None and length > size:
            raise Failure(Reason.CHECKSUM_MISMATCH)
        if held:
            yield held
        hasher.update(held := chunk)
    if sha256 not in (None, hasher.hexdigest()) or size not in (None, length):
        raise Failure(Reason.CHECKSUM_MISMATCH)
    yield held


def _streamed(found: "obstore.GetResult") -> Iterator[bytes]:
    with storage_faults():
        # A stream costs a small object twice as much.
        is_small = found.meta["size"] <= CHUNK_BYTES
        yield from map(bytes, [found.bytes()] if is_small else found.stream(min_chunk_size=CHUNK_BYTES))


def _is_missing(error: Exception) -> bool:
    # A caller's reference can name a place where a folder could never hold a file.
    return is_absent(error) or re.search("Not a directory|name too long", str(error)) is not None


@contextmanager
def storage_faults() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        # obstore reports the operating system's error only in its text.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "No space left" in str(error):
            raise StorageFault("The disk is full.", Reason.DISK_FULL) from None
        cause = cause_of(error)
        # Only a service keeps a log. A command puts the cause into its own message.
        if structlog.is_configured():
            structlog.get_logger().warning("storage_fault", cause=cause)
        raise StorageFault(cause) from None
