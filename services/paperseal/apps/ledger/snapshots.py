"""A partition's local index: the state as of some offset in `evidence`. If it is lost, it is fetched or made again."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from paperseal.core.lifecycle.access_chain import AccessChain
from paperseal.core.lifecycle.job import Job
from paperseal.core.record import Record

# Raise it when stored events come to fold into another Job than before. Every ledger then replays all of its history.
FORMAT = 1


class Position(NamedTuple):
    """A place in `evidence`. A topic that lost its tail can grow to the same length again, hence the digest."""

    offset: int = 0
    last_record_sha256: str = ""


class Snapshot(Record):
    """All of a partition's state but its jobs."""

    format: int = FORMAT
    evidence_topic_id: str
    partitions: int
    # The snapshot holds every record before this offset.
    offset: int = 0
    last_record_sha256: str
    commands_topic_id: str = ""
    last_command: int = -1
    # The receipts of all commands before this offset have left.
    answered: int = -1
    now_ms: int = 0
    tenant_events: dict[str, int] = Field(default_factory=dict)
    access_chains: dict[str, AccessChain] = Field(default_factory=dict)
    halted: tuple[str, ...] = ()
    # For a tenant that a record has halted, that record's offset. The snapshot lacks its events from there on.
    halted_at: dict[str, int] = Field(default_factory=dict)

    @property
    def position(self) -> Position:
        return Position(self.offset, self.last_record_sha256)


class SnapshotStore:
    """One thread at a time may use it, and another may call `export` meanwhile."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            self._open()
        except sqlite3.DatabaseError:
            self.clear()

    def clear(self) -> None:
        self._db.close()
        for suffix in ("", "-wal", "-shm"):
            self._path.with_name(self._path.name + suffix).unlink(missing_ok=True)
        self._open()

    def snapshot(self) -> Snapshot | None:
        return _snapshot(self._db)

    def job(self, job_id: str) -> Job | None:
        row = self._db.execute("SELECT body FROM jobs WHERE id = ?", [job_id]).fetchone()
        return _job(row[0]) if row else None

    def open_jobs(self) -> Iterator[Job]:
        return (_job(body) for (body,) in self._db.execute("SELECT body FROM jobs WHERE open = 1"))

    def save(self, snapshot: Snapshot, jobs: Iterable[Job]) -> None:
        rows = (
            (job.id, job.active or job.ready_to_seal, zlib.compress(job.to_json().encode(), 1), snapshot.offset)
            for job in jobs
        )
        with self._db:
            self._db.executemany("REPLACE INTO jobs VALUES (?, ?, ?, ?)", rows)
            self._db.execute("REPLACE INTO snapshot VALUES (1, ?)", [snapshot.model_dump_json()])

    def export(self, file: Path, *, since: int) -> Snapshot | None:
        """Copies to a new file the jobs that were saved after an offset, and returns the snapshot that they are of."""
        with closing(sqlite3.connect(self._path)) as db:
            db.execute("ATTACH ? AS part", [str(file)])
            db.execute("PRAGMA part.synchronous = OFF")
            with db:
                db.execute("BEGIN")
                db.execute("CREATE TABLE part.jobs AS SELECT * FROM main.jobs WHERE saved_at > ?", [since])
                return _snapshot(db)

    def merge(self, file: Path) -> None:
        """Takes in what `export` wrote. The index is then of no snapshot until one is saved."""
        self._db.execute("ATTACH ? AS part", [str(file)])
        with self._db:
            self._db.execute("DELETE FROM snapshot")
            self._db.execute("REPLACE INTO main.jobs SELECT * FROM part.jobs")
        self._db.execute("DETACH part")

    def close(self) -> None:
        self._db.close()

    def _open(self) -> None:
        self._db = sqlite3.connect(self._path, check_same_thread=False)
        self._db.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA cache_size = -16000;
            PRAGMA wal_autocheckpoint = 4000;
            CREATE TABLE IF NOT EXISTS snapshot (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
            CREATE TABLE IF NOT EXISTS jobs (id TEXT PRIMARY KEY, open INTEGER NOT NULL, body TEXT NOT NULL);
            CREATE INDEX IF NOT EXISTS open_jobs ON jobs (open) WHERE open = 1;
        """)
        # The index of 0.1.0 lacks this column, and may not say where a halted tenant's events are missing.
        if not self._db.execute("SELECT 1 FROM pragma_table_info('jobs') WHERE name = 'saved_at'").fetchone():
            old = self.snapshot()
            if old and old.halted:
                return self.clear()
            self._db.execute(f"ALTER TABLE jobs ADD saved_at INTEGER NOT NULL DEFAULT {old.offset if old else 0}")
        self._db.execute("CREATE INDEX IF NOT EXISTS jobs_by_saving ON jobs (saved_at)")
        return None


def _snapshot(db: sqlite3.Connection) -> Snapshot | None:
    row = db.execute("SELECT body FROM snapshot WHERE json_extract(body, '$.format') = ?", [FORMAT]).fetchone()
    return Snapshot.model_validate_json(row[0]) if row else None


def _job(body: bytes | str) -> Job:
    """0.1.0 did not compress them."""
    return Job.from_json(body if isinstance(body, str) else zlib.decompress(body).decode())
