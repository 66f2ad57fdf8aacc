"""paperseal watch"""

import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from paperseal.cli.connect import connected
from paperseal.cli.job_flags import JobFlags, with_job_flags
from paperseal.cli.output import say

commands = typer.Typer()

_BUSY_PAUSE_S, _IDLE_PAUSE_S = 0.25, 1
# The watch itself outlasts an outage, and says that there is one.
_PATIENCE_S = 3


@commands.command()
@with_job_flags
def watch(
    flags: JobFlags,
    folder: Annotated[Path, typer.Argument(help="With its subfolders.", exists=True, file_okay=False)],
    settle: Annotated[
        float, typer.Option(min=0.1, metavar="SECONDS", help="How long a file must stay unchanged before it is sent.")
    ] = 5,
) -> None:
    """Send each file that arrives in a folder, and fetch the results. With --merge, each subfolder is one job."""
    from paperseal.cli.watching.journal import opened_journal
    from paperseal.cli.watching.watcher import Watcher

    flags.prepare([folder])
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), opened_journal(flags.out) as journal, connected(patience_s=_PATIENCE_S) as client:
        watcher = Watcher(client, folder, journal, flags, settle_s=settle)
        say(f"Watching {folder}. Ctrl-C stops it, and the next watch with this --out goes on from there.")
        while True:
            time.sleep(_BUSY_PAUSE_S if watcher.look() else _IDLE_PAUSE_S)
