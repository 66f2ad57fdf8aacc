"""Connects to the views, and brings their tables up to date."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from paperseal.errors import UserError

# A server that vanishes must end in an error, not in a wait. The URL can override each.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "tcp_user_timeout": "60000",
}


def connect(url: str | URL) -> Engine:
    address = _address(url)
    if address.get_backend_name() != "sqlite":
        address = address.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **address.query})
        return create_engine(address, hide_parameters=True, pool_pre_ping=True)
    Path(address.database or "").parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    engine = create_engine(address, hide_parameters=True, connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def _tune(connection: Any, _record: Any) -> None:
        # Rows and their position commit together, so what a power cut takes is simply folded again.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")

    return engine


def migrate(engine: Engine) -> None:
    from alembic import command

    config = _alembic_config()
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            # Python's driver opens no transaction for DDL, and a kill would leave half the tables.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            # Several projectors may start at once.
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext(current_schema() || ' migrate'))")
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def wait_until_made(engine: Engine, stopping: threading.Event) -> None:
    """At a first start, for the projector to make the tables. A database that is away is the caller's to report."""
    with suppress(DBAPIError):
        while not inspect(engine).has_table("alembic_version") and not stopping.wait(0.25):
            continue


def is_up_to_date(db: Connection) -> bool:
    from alembic.runtime.migration import MigrationContext
    from alembic.script import ScriptDirectory

    head = ScriptDirectory.from_config(_alembic_config()).get_current_head()
    return MigrationContext.configure(db).get_current_revision() == head


@contextmanager
def faults_in_words() -> Iterator[None]:
    """For commands that a person runs. Only the first line is shown, as later ones can quote a row."""
    try:
        yield
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise UserError(f"The database: {cause}. Check PAPERSEAL_DATABASE_URL and PGPASSWORD.") from None


def _alembic_config() -> Any:
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(files("paperseal.infra.views") / "migrations").replace("%", "%%"))
    return config


def _address(url: str | URL) -> URL:
    try:
        address = make_url(url)
    except (ArgumentError, ValueError):
        address = None
    if address is None or address.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise UserError("PAPERSEAL_DATABASE_URL must be postgresql://USER@HOST/DATABASE or sqlite:///FILE.")
    return address
