"""Commands that run the system or its parts."""

import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from paperseal.cli import backup, doctor, store, topics, views
from paperseal.cli.connect import SERVICES, load_settings
from paperseal.cli.output import say, show
from paperseal.errors import UserError
from paperseal.infra.runtime.home import Home
from paperseal.tools.local.locks import open_lock, try_exclusive

commands = typer.Typer()
commands.add_typer(doctor.commands)
commands.add_typer(topics.commands, name="topics")
commands.add_typer(store.commands, name="store")
commands.add_typer(views.commands, name="views")
commands.add_typer(backup.commands, name="backup")


@commands.command()
def up(port: Annotated[int | None, typer.Option(min=0, max=65535, help="The API's port.")] = None) -> None:
    """Run the whole system on this machine, until it is stopped."""
    from paperseal.tools.local.deployment import running

    home = Home.from_environment()
    with open_lock(home, "owner") as owner:
        if not try_exclusive(owner):
            raise UserError(f"The deployment in {home.root} is already running, at {home.addresses().get('url')}.")
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.default_int_handler)
        try:
            with running(load_settings(), SERVICES, port=port, say=say):
                show(f"paperseal is ready at {home.addresses()['url']}")
                say(f"That is the API and console. Tokens are in {home.token_file('user').parent}. Stop with Ctrl-C.")
                threading.Event().wait()
        except KeyboardInterrupt:
            say("Stopped.")


@commands.command()
def run(service: Annotated[str, typer.Argument(help=", ".join(SERVICES))]) -> None:
    """Run one service, until it is stopped."""
    from paperseal.apps.launch import run_to_the_end

    if service not in SERVICES:
        raise UserError(f"There is no service {service}. Choose one of: {', '.join(SERVICES)}.")
    run_to_the_end(service, load_settings())


@commands.command()
def separator(
    out: Annotated[Path, typer.Option(help="The PDF to write.", dir_okay=False)] = Path("separator.pdf"),
) -> None:
    """Make a sheet to print and put between documents, for --split barcode."""
    from paperseal.documents.reading.separator import separator_sheet

    out.write_bytes(separator_sheet())
    show(f"Print {out}, and put a copy between each two documents.")
