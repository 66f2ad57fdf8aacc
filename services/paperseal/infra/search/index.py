"""Reads the index. It is kept in shelves of a few thousand entries, each with tables of its own.

Neither database clears a deleted row's tokens out of its full-text index. So erasure writes a shelf anew, and a shelf
is small enough for that to take seconds however large the index grows.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from paperseal.core.search.blinding import Wanted
from paperseal.infra.search.engines import full_text

END = 2**52


class Position(NamedTuple):
    """How many of a tenant's events the index has taken in, and a mark by which it knows the last of them again."""

    size: int = 0
    mark: str = ""


class Shelf(NamedTuple):
    first_id: int
    # Counts the times that it was written anew.
    edition: int

    def __str__(self) -> str:
        return f"{self.first_id}_{self.edition}"


class Candidate(NamedTuple):
    id: int
    job: str
    # The entry, encrypted with a key of its job.
    sealed: bytes
    is_names: bool


@dataclass(frozen=True)
class Lookup:
    # Is given those of `doubtful` that a shelf has. Returns what an entry must have, and what it must not.
    plan: Callable[[set[str]], tuple[Wanted, Wanted]]
    doubtful: Collection[str] = ()
    since_ms: int = 0
    before_ms: int = END


class Index:
    def __init__(self, database_url: str) -> None:
        self.full_text = full_text(database_url)
        self.engine = self.full_text.engine

    def positions(self) -> dict[str, Position]:
        """Empty until the search service has first run."""
        try:
            with self.engine.connect() as db:
                return positions(db)
        except DBAPIError:
            if inspect(self.engine).has_table("followed"):
                raise
            return {}

    def candidates(self, lookup: Lookup, *, below: int, limit: int) -> list[Candidate]:
        """The last that were added come first."""
        try:
            return list(self._candidates(lookup, below, limit))
        except DBAPIError:
            # A shelf may have been written anew between two statements.
            return list(self._candidates(lookup, below, limit))

    def _candidates(self, lookup: Lookup, below: int, limit: int) -> Iterator[Candidate]:
        bounds = {"below": below, "since": lookup.since_ms, "before": lookup.before_ms}
        shelves = text("""
            SELECT first_id, edition FROM shelves
            WHERE first_id < :below AND latest_ms >= :since AND earliest_ms < :before ORDER BY first_id DESC
        """)
        # With no transaction, a search holds up no writer for longer than one statement.
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            for shelf in [str(Shelf(*row)) for row in db.execute(shelves, bounds)]:
                known = self.full_text.known(db, shelf, lookup.doubtful) if lookup.doubtful else set()
                ids, query = self.full_text.matching(shelf, *lookup.plan(known))
                entries = text(f"""
                    SELECT found.id, job, sealed, is_names FROM ({ids}) AS found CROSS JOIN entries_{shelf} AS entry
                    WHERE entry.id = found.id AND time_ms >= :since AND time_ms < :before
                    ORDER BY found.id DESC LIMIT :limit
                """)
                rows = db.execute(entries, bounds | {"query": query, "limit": limit}).all()
                yield from (Candidate(number, job, bytes(sealed), bool(names)) for number, job, sealed, names in rows)
                if not (limit := limit - len(rows)):
                    return


def positions(db: Connection) -> dict[str, Position]:
    return {tenant: Position(*rest) for tenant, *rest in db.exec_driver_sql("SELECT tenant, size, mark FROM followed")}
