"""Commands that back a whole deployment up, and bring it back."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paperseal.cli.broker_access import with_broker
from paperseal.cli.connect import load_settings
from paperseal.cli.output import say, show
from paperseal.errors import UserError
from paperseal.infra.runtime.home import Home
from paperseal.tools.local.locks import open_lock, try_exclusive

if TYPE_CHECKING:
    from paperseal.infra.runtime.settings import Settings
    from paperseal.tools.backup.inventory import Summary

commands = typer.Typer(help="Back up and restore evidence, objects and keys together.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)]


NewerKeys = Annotated[
    Path | None,
    typer.Option(
        "--keys", metavar="DIR", help="A newer backup's keys/ folder, in place of this one's.", file_okay=False
    ),
]
WithKeys = Annotated[bool, typer.Option(help="Include the services' private keys and the content key.")]


@commands.command()
def create(
    folder: Folder,
    after: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="An earlier backup. Only what is new since is copied.", file_okay=False),
    ] = None,
    wait: Annotated[int, typer.Option(min=0, help="Seconds to wait for what was submitted to become evidence.")] = 60,
    keys: WithKeys = True,
) -> None:
    """Copy a deployment, while it runs."""
    from paperseal.tools.backup.create import create_backup

    os.umask(0o077)
    with with_broker() as settings, _faults_in_words(settings):
        summary = create_backup(settings, folder, wait_s=wait, keys=keys, earlier=after)
    show(f"Backed up {_contents(summary)}.")
    say(f"{folder / 'keys'} opens this backup and all earlier ones, so guard it.")
    say("Delete the keys of earlier backups: they still open what has been erased since.")


@commands.command("keys")
def keys_alone(folder: Folder, keys: WithKeys = True) -> None:
    """Copy only the keys of the documents. After an erasure or a rotation, this replaces every earlier keys/ folder."""
    from paperseal.cli.faults import store_faults_in_words
    from paperseal.tools.backup.keys_part import write_keys_part

    os.umask(0o077)
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty. Choose a new folder.")
    with store_faults_in_words():
        summary = write_keys_part(load_settings(), folder, content_key=keys)
    show(f"Backed up the keys, as of {summary.taken:%F %T} UTC. Restore any earlier backup with --keys {folder}.")


@commands.command()
def verify(folder: Folder, keys: NewerKeys = None) -> None:
    """Check that a backup is finished and undamaged."""
    from paperseal.tools.backup.keys_part import CONTENT_KEY

    summary, keys = _verified(folder, keys)
    if keys and not (keys / CONTENT_KEY).exists():
        show(f"The backup is undamaged: {_contents(summary)}.")
        show(f"But {keys} has no {CONTENT_KEY}. No document in it can be read unless you keep that file elsewhere.")
        return
    show(f"The backup is whole: {_contents(summary)}.")


@commands.command()
def restore(folder: Folder, keys: NewerKeys = None) -> None:
    """Fill an empty deployment from a backup. Start its services only afterwards."""
    from paperseal.tools.backup.restore import restore_data, restore_home
    from paperseal.tools.local.deployment import running

    os.umask(0o077)
    settings, (summary, keys) = load_settings(), _verified(folder, keys)
    with open_lock(Home(settings.home), "owner") as owner, ExitStack() as stack:
        if not try_exclusive(owner):
            raise UserError(f"The deployment in {settings.home} is running. Set PAPERSEAL_HOME to an empty folder.")
        restore_home(settings, folder, summary, keys)
        if not settings.kafka_bootstrap:
            stack.enter_context(running(settings, (), port=None, say=say))
        with _faults_in_words(settings):
            erased_since = restore_data(settings, folder, summary, keys)
    show(f"Restored {_contents(summary)}.")
    if summary.format == 1:
        say("Its documents are in the clear, as 0.1.0 stored them, until the services first run.")
    for job in erased_since:
        show(f"Job {job.id} of {job.tenant} has since lost its content for good. `paperseal erase` records it.")
    say("Repeat the holds and revocations that came after it, and the erasures that came after its keys.")
    if settings.witnesses_file.exists():
        say("A witness that saw later events will refuse this log for good. Tell its keeper, and ask for a new one.")


def _verified(folder: Path, keys: Path | None) -> tuple["Summary", Path | None]:
    """Also returns the keys to use. The first release's backups need none."""
    from paperseal.tools.backup import keys_part
    from paperseal.tools.backup.inventory import verify_backup

    summary = verify_backup(folder)
    if keys is None and summary.format == 1:
        return summary, None
    keys = keys or folder
    if (keys / keys_part.FOLDER).exists():
        keys /= keys_part.FOLDER
    if keys_part.verify_keys_part(keys, summary.deployment).taken < summary.taken:
        raise UserError(f"The keys in {keys} are older than the backup, so they would not open all of it.")
    return summary, keys


def _contents(summary: "Summary") -> str:
    return f"{sum(summary.events.values())} events and {summary.objects} objects, as of {summary.taken:%F %T} UTC"


@contextmanager
def _faults_in_words(settings: "Settings") -> Iterator[None]:
    from paperseal.cli.faults import store_faults_in_words
    from paperseal.infra.kafka.admin import kafka_admin

    with kafka_admin(settings), store_faults_in_words():
        yield
