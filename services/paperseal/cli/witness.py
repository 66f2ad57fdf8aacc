"""Commands for whoever keeps a witness."""

from pathlib import Path
from typing import Annotated

import typer

from paperseal.cli.evidence import TrustFile
from paperseal.cli.output import say, show

commands = typer.Typer()
witness = typer.Typer(help="Vouch that someone else's logs only ever grow.", no_args_is_help=True)
commands.add_typer(witness, name="witness")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The witness's own folder.", file_okay=False)]


@witness.command()
def init(
    folder: Folder,
    name: Annotated[str, typer.Option(help="What auditors will see, such as district.example/witness.")],
    trust_file: TrustFile,
) -> None:
    """Make a witness for a deployment, and print its public key."""
    from paperseal.infra.runtime.config_files import read_trust
    from paperseal.tools.witness.folder import WitnessFolder

    known, own = read_trust(trust_file), WitnessFolder(folder)
    own.create(name)
    own.add_trust(known)
    say(f"{folder} is a witness for {known.deployment}. Give this key to its operator, and to auditors:")
    show(str(own.key))


@witness.command()
def trust(folder: Folder, trust_file: TrustFile) -> None:
    """Take a deployment's trust file: a new one after its keys changed, or another deployment's."""
    from paperseal.infra.runtime.config_files import read_trust
    from paperseal.tools.witness.folder import WitnessFolder

    known, own = read_trust(trust_file), WitnessFolder(folder)
    name = own.key.name
    own.add_trust(known)
    show(f"{name} cosigns for {known.deployment}. If it is running, it needs no restart.")


@witness.command()
def run(
    folder: Folder,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines reach it.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 7380,
) -> None:
    """Cosign checkpoints until stopped."""
    from paperseal.tools.witness.folder import WitnessFolder
    from paperseal.tools.witness.server import serve

    serve(WitnessFolder(folder), host, port, show=show)


@witness.command("show")
def show_logs(folder: Folder) -> None:
    """Print its key, how far it has followed each log, and what it refused. The status is 1 if it refused any."""
    from paperseal.evidence.checkpoint import Checkpoint
    from paperseal.evidence.keys import rfc3339
    from paperseal.tools.witness.folder import WitnessFolder

    own, refused = WitnessFolder(folder), False
    show(f"Key: {own.key}")
    for file in own.checkpoints():
        held = Checkpoint.parse(note := file.read_bytes().decode())
        show(f"{held.origin}: {held.size} events, cosigned {rfc3339((own.key.signed_at(note) or 0) * 1000)}, in {file}")
        for proof in own.refusals(held.origin):
            kept, offered = (
                Checkpoint.parse((proof / f"{n}.checkpoint").read_bytes().decode()) for n in ("cosigned", "offered")
            )
            if offered.size > kept.size:
                what = "a longer log, with no true proof that it begins with them"
            else:
                what = (
                    "another log of that length" if offered.size == kept.size else f"a later log of only {offered.size}"
                )
            show(f"  REFUSED: after {kept.size} events it was offered {what}. Both checkpoints are in {proof}")
            refused = True
    raise typer.Exit(int(refused))


@witness.command("log-keys")
def log_keys(tenant: str, trust_file: TrustFile) -> None:
    """Print a tenant's origin, and then its log's keys, for a witness that is not paperseal's."""
    from paperseal.evidence.checkpoint import origin_of
    from paperseal.evidence.notes import PLAIN, NoteKey
    from paperseal.infra.runtime.config_files import read_trust
    from paperseal.infra.runtime.service_context import now_ms

    known = read_trust(trust_file)
    show(origin := origin_of(known, tenant))
    for key in known.keys:
        if key.role == "projector" and key.in_period(now_ms()):
            show(str(NoteKey(origin, PLAIN, key.public_bytes)))
