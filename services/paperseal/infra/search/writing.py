"""Changes the index. What a transaction adds is committed together with the position that it has reached."""

import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, CursorResult, text

from paperseal.core.search.blinding import PAIR
from paperseal.infra.search.engines import FullText, Rows
from paperseal.infra.search.index import Index, Position, Shelf, positions

SHELF_SIZE = 8192
_TOGETHER = 256
# A job's names and its pages have different keys, and expire at different times.
Part = Literal["names", "pages"]
_TABLES = (
    "followed (tenant TEXT PRIMARY KEY, size BIGINT, mark TEXT)",
    """shelves (first_id BIGINT PRIMARY KEY, edition INTEGER, next_id BIGINT, earliest_ms BIGINT, latest_ms BIGINT,
        has_remains BOOLEAN)""",
    "parts (job TEXT, part TEXT, tenant TEXT, first_id BIGINT, next_id BIGINT, PRIMARY KEY (job, part))",
)


class Sealed(NamedTuple):
    tokens: Collection[str]
    data: bytes


@contextmanager
def writing(index: Index) -> Iterator["Writing"]:
    with index.engine.begin() as db:
        index.full_text.lock(db)
        yield Writing(db, index.full_text)


def create_tables(index: Index) -> None:
    with writing(index) as change:
        change.create_tables()
    # The last process may have been killed before it got so far.
    index.full_text.forget_dropped()


def scrub(index: Index) -> bool:
    """Writes anew one shelf from which entries were removed. False if there is none."""
    with writing(index) as change:
        found = change.rewrite_a_shelf()
    if found:
        index.full_text.forget_dropped()
    return found


def empty(index: Index) -> None:
    with writing(index) as change:
        change.create_tables()
        change.drop_everything()
    index.full_text.forget_dropped()


class Writing:
    def __init__(self, db: Connection, full_text: FullText) -> None:
        self._db, self._full_text = db, full_text

    def create_tables(self) -> None:
        for table in _TABLES:
            self._run(f"CREATE {self._full_text.table} IF NOT EXISTS {table}")

    def position(self, tenant: str) -> Position:
        return positions(self._db).get(tenant, Position())

    def reach(self, tenant: str, position: Position) -> None:
        upsert = "ON CONFLICT (tenant) DO UPDATE SET size = :size, mark = :mark"
        self._run(f"INSERT INTO followed VALUES (:tenant, :size, :mark) {upsert}", tenant=tenant, **position._asdict())

    def parts(self, job: str) -> set[Part]:
        return set(self._run("SELECT part FROM parts WHERE job = :job", job=job).scalars())

    def add(self, tenant: str, job: str, part: Part, time_ms: int, entries: Iterable[Sealed]) -> None:
        """Entries are found in the reverse of the order in which they were added."""
        shelf, first = self._last_shelf()
        number, rest = first, iter(entries)
        while some := list(islice(rest, min(_TOGETHER, SHELF_SIZE - number % SHELF_SIZE))):
            if shelf is None or number % SHELF_SIZE == 0:
                shelf = self._new_shelf(number, time_ms)
            rows = [(at, " ".join(each.tokens)) for at, each in enumerate(some, number)]
            shared = {"job": job, "names": part == "names", "time": time_ms}
            values = [
                shared | {"id": at, "sealed": each.data, "tokens": zlib.compress(tokens.encode(), 1)}
                for (at, tokens), each in zip(rows, some, strict=True)
            ]
            self._db.execute(
                text(f"INSERT INTO entries_{shelf} VALUES (:id, :job, :names, :time, :sealed, :tokens)"), values
            )
            self._full_text.add(self._db, str(shelf), rows)
            self._full_text.add_words(self._db, str(shelf), _words(rows))
            if (number := number + len(some)) % SHELF_SIZE == 0:
                self._full_text.settle(self._db, str(shelf))
            self._run(
                """UPDATE shelves SET next_id = :next,
                    earliest_ms = CASE WHEN earliest_ms > :time THEN :time ELSE earliest_ms END,
                    latest_ms = CASE WHEN latest_ms < :time THEN :time ELSE latest_ms END WHERE first_id = :first""",
                next=number,
                time=time_ms,
                first=shelf.first_id,
            )
        self._run(
            "INSERT INTO parts VALUES (:job, :part, :tenant, :first, :next)",
            job=job,
            part=part,
            tenant=tenant,
            first=first,
            next=number,
        )

    def remove(self, job: str, part: Part) -> None:
        """Nothing finds the entries from now on. Their tokens remain until the shelf is scrubbed."""
        gone = self._run(
            "DELETE FROM parts WHERE job = :job AND part = :part RETURNING first_id, next_id", job=job, part=part
        )
        for first, after in gone.all():
            holders = """UPDATE shelves SET has_remains = TRUE
                WHERE first_id < :after AND next_id > :first AND :first < :after RETURNING first_id, edition"""
            for shelf in self._run(holders, first=first, after=after).all():
                self._run(
                    f"DELETE FROM entries_{Shelf(*shelf)} WHERE id >= :first AND id < :after", first=first, after=after
                )

    def forget(self, tenant: str) -> None:
        for job, part in self._run("SELECT job, part FROM parts WHERE tenant = :tenant", tenant=tenant).all():
            self.remove(job, part)
        self._run("DELETE FROM followed WHERE tenant = :tenant", tenant=tenant)

    def rewrite_a_shelf(self) -> bool:
        found = self._run("SELECT first_id, edition FROM shelves WHERE has_remains LIMIT 1").first()
        if found is None:
            return False
        old, new = Shelf(*found), Shelf(found.first_id, found.edition + 1)
        self._create_entries(new)
        self._run(f"INSERT INTO entries_{new} SELECT * FROM entries_{old} ORDER BY id")
        words: set[str] = set()
        self._full_text.create(self._db, str(new), self._rows(new, words))
        self._full_text.add_words(self._db, str(new), words)
        self._full_text.settle(self._db, str(new))
        self._run(
            "UPDATE shelves SET edition = :edition, has_remains = FALSE WHERE first_id = :first_id", **new._asdict()
        )
        self._drop(old)
        return True

    def drop_everything(self) -> None:
        for shelf in self._run("DELETE FROM shelves RETURNING first_id, edition").all():
            self._drop(Shelf(*shelf))
        self._run("DELETE FROM parts")
        self._run("DELETE FROM followed")

    def _last_shelf(self) -> tuple[Shelf | None, int]:
        """With the next free id."""
        found = self._run("SELECT first_id, edition, next_id FROM shelves ORDER BY first_id DESC LIMIT 1").first()
        return (Shelf(found.first_id, found.edition), found.next_id) if found else (None, 0)

    def _new_shelf(self, first_id: int, time_ms: int) -> Shelf:
        self._run("INSERT INTO shelves VALUES (:first, 0, :first, :time, :time, FALSE)", first=first_id, time=time_ms)
        self._create_entries(shelf := Shelf(first_id, 0))
        self._full_text.create(self._db, str(shelf), [])
        return shelf

    def _create_entries(self, shelf: Shelf) -> None:
        table, blob, number = self._full_text.table, self._full_text.blob, self._full_text.number
        columns = f"id {number} PRIMARY KEY, job TEXT, is_names BOOLEAN, time_ms BIGINT, sealed {blob}, tokens {blob}"
        self._run(f"CREATE {table} entries_{shelf} ({columns})")

    def _rows(self, shelf: Shelf, words: set[str]) -> Iterator[Rows]:
        """Those of a shelf's entries. Their words are gathered on the way."""
        query, after = f"SELECT id, tokens FROM entries_{shelf} WHERE id > :after ORDER BY id LIMIT {_TOGETHER}", -1
        while rows := [(at, zlib.decompress(tokens).decode()) for at, tokens in self._run(query, after=after)]:
            words |= _words(rows)
            after = rows[-1][0]
            yield rows

    def _drop(self, shelf: Shelf) -> None:
        """In the order in which a search locks them."""
        for kind in ("words", "terms", "entries"):
            self._run(f"DROP TABLE {kind}_{shelf}")

    def _run(self, statement: str, **values: object) -> CursorResult[*tuple[Any, ...]]:
        return self._db.execute(text(statement), values)


def _words(rows: Rows) -> set[str]:
    return {token for token in set().union(*(tokens.split() for _, tokens in rows)) if token[0] != PAIR}
