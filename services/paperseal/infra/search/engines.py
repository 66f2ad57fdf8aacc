"""What differs between SQLite's FTS5 and PostgreSQL's text search. Tokens are letters and digits, so none is syntax."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import Connection, Engine, event, text

from paperseal.core.search.blinding import Tokens, Wanted
from paperseal.infra.views.database import connect

# An entry's id, and its tokens with spaces between.
Rows = list[tuple[int, str]]
SCHEMA = "search"


class FullText(Protocol):
    engine: Engine
    # The words that differ in a CREATE TABLE.
    table: str
    number: str
    blob: str

    def lock(self, db: Connection) -> None:
        """Makes this transaction the only one that writes."""

    def create(self, db: Connection, shelf: str, rows: Iterable[Rows]) -> None:
        """Makes the tables `terms_SHELF` and `words_SHELF`, and fills the first."""

    def add(self, db: Connection, shelf: str, rows: Rows) -> None: ...

    def settle(self, db: Connection, shelf: str) -> None:
        """Arranges a shelf that is full, or newly written, for quick searches."""

    def add_words(self, db: Connection, shelf: str, tokens: Collection[str]) -> None: ...

    def known(self, db: Connection, shelf: str, tokens: Collection[str]) -> set[str]: ...

    def matching(self, shelf: str, wanted: Wanted, unwanted: Wanted) -> tuple[str, str]:
        """SQL for the ids below `:below` that match `:query`, highest first; and that query."""

    def forget_dropped(self) -> None:
        """Clears what tables that were dropped have left in the files."""


def full_text(database_url: str) -> FullText:
    views = connect(database_url)
    if views.dialect.name != "sqlite":
        return _Postgres(views)
    return _Fts5(connect(views.url.set(database=str(Path(views.url.database or "").with_name("search.db")))))


def _expression(wanted: Wanted, *, both: str, either: str, token: str, beginning: str) -> str:
    def one(tokens: Tokens) -> str:
        begun = [beginning.format(tokens.beginning)] if tokens.beginning else []
        return f"({both.join([*map(token.format, tokens.whole), *begun])})"

    return "(" + both.join(f"({either.join(map(one, choices))})" for choices in wanted) + ")"


class _Fts5:
    """A file of its own, beside the views."""

    table, number, blob = "TABLE", "INTEGER", "BLOB"

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA secure_delete = ON").close())

    def lock(self, db: Connection) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE")

    def create(self, db: Connection, shelf: str, rows: Iterable[Rows]) -> None:
        options = "content='', detail=none, columnsize=0, tokenize=ascii"
        db.exec_driver_sql(f"CREATE VIRTUAL TABLE terms_{shelf} USING fts5(tokens, {options})")
        db.exec_driver_sql(f"CREATE TABLE words_{shelf} (token TEXT PRIMARY KEY) WITHOUT ROWID")
        for some in rows:
            self.add(db, shelf, some)

    def add(self, db: Connection, shelf: str, rows: Rows) -> None:
        db.exec_driver_sql(f"INSERT INTO terms_{shelf} (rowid, tokens) VALUES (?, ?)", rows)

    def settle(self, db: Connection, shelf: str) -> None:
        db.exec_driver_sql(f"INSERT INTO terms_{shelf} (terms_{shelf}) VALUES ('optimize')")

    def add_words(self, db: Connection, shelf: str, tokens: Collection[str]) -> None:
        listed = json.dumps(sorted(tokens))
        db.exec_driver_sql(f"INSERT OR IGNORE INTO words_{shelf} SELECT value FROM json_each(?)", (listed,))

    def known(self, db: Connection, shelf: str, tokens: Collection[str]) -> set[str]:
        query = f"SELECT token FROM json_each(?) CROSS JOIN words_{shelf} ON token = value"
        return set(db.exec_driver_sql(query, (json.dumps(list(tokens)),)).scalars())

    def matching(self, shelf: str, wanted: Wanted, unwanted: Wanted) -> tuple[str, str]:
        words = {"both": " AND ", "either": " OR ", "token": '"{}"', "beginning": '"{}"*'}
        query = " NOT ".join(_expression(each, **words) for each in (wanted, unwanted) if each)
        ids = f"SELECT rowid AS id FROM terms_{shelf} WHERE terms_{shelf} MATCH :query AND rowid < :below"
        return f"{ids} ORDER BY rowid DESC", query

    def forget_dropped(self) -> None:
        with self.engine.connect() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()


class _Postgres:
    """A schema of its own. Its tables are unlogged, so they reach no write-ahead log, replica or base backup."""

    table, number, blob = "UNLOGGED TABLE", "BIGINT", "BYTEA"

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

        @event.listens_for(engine, "connect")
        def _prepare(connection: Any, _record: Any) -> None:
            # There are no statistics on tokens, and without them the planner would sooner read every page's.
            connection.execute(f"SET search_path = {SCHEMA}; SET enable_seqscan = off; SET jit = off")
            connection.commit()

    def lock(self, db: Connection) -> None:
        db.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('paperseal search'))")
        if db.scalar(text("SELECT to_regnamespace(:name)"), {"name": SCHEMA}) is None:
            db.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")

    def create(self, db: Connection, shelf: str, rows: Iterable[Rows]) -> None:
        db.exec_driver_sql(f"CREATE UNLOGGED TABLE terms_{shelf} (id BIGINT NOT NULL, tokens TSVECTOR NOT NULL)")
        db.exec_driver_sql(f'CREATE UNLOGGED TABLE words_{shelf} (token TEXT COLLATE "C" PRIMARY KEY)')
        # Statistics would copy tokens into the catalogue, which erasure does not reach.
        db.exec_driver_sql(f"ALTER TABLE terms_{shelf} ALTER tokens SET STATISTICS 0")
        db.exec_driver_sql(f"ALTER TABLE words_{shelf} ALTER token SET STATISTICS 0")
        db.exec_driver_sql(f"ALTER TABLE entries_{shelf} ALTER tokens SET STATISTICS 0, ALTER sealed SET STATISTICS 0")
        for some in rows:
            self.add(db, shelf, some)
        db.exec_driver_sql(f"CREATE INDEX ON terms_{shelf} USING gin (tokens) WITH (fastupdate = off)")

    def add(self, db: Connection, shelf: str, rows: Rows) -> None:
        db.exec_driver_sql(f"INSERT INTO terms_{shelf} VALUES (%s, CAST(%s AS tsvector))", rows)

    def settle(self, db: Connection, shelf: str) -> None:
        """Its index is one tree all along."""

    def add_words(self, db: Connection, shelf: str, tokens: Collection[str]) -> None:
        query = f"INSERT INTO words_{shelf} SELECT unnest(string_to_array(%s, ' ')) ON CONFLICT DO NOTHING"
        db.exec_driver_sql(query, (" ".join(sorted(tokens)),))

    def known(self, db: Connection, shelf: str, tokens: Collection[str]) -> set[str]:
        query = f"SELECT token FROM words_{shelf} WHERE token = ANY((SELECT string_to_array(%s, ' '))::text[])"
        return set(db.exec_driver_sql(query, (" ".join(tokens),)).scalars())

    def matching(self, shelf: str, wanted: Wanted, unwanted: Wanted) -> tuple[str, str]:
        words = {"both": " & ", "either": " | ", "token": "{}", "beginning": "{}:*"}
        query = " & !".join(_expression(each, **words) for each in (wanted, unwanted) if each)
        ids = f"SELECT id FROM terms_{shelf} WHERE tokens @@ CAST(:query AS tsquery) AND id < :below"
        return f"{ids} ORDER BY id DESC", query

    def forget_dropped(self) -> None:
        """A dropped table's files are emptied as its transaction ends."""
