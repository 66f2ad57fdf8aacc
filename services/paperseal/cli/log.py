"""Commands for a whole log."""

import base64
import json
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paperseal.cli.broker_access import with_broker
from paperseal.cli.connect import connected
from paperseal.cli.evidence import AsJson, TrustFile, WitnessesFile, witnesses_in
from paperseal.cli.output import say, show
from paperseal.errors import UserError

if TYPE_CHECKING:
    from paperseal.evidence.audit.auditor import Auditor, HasBatch
    from paperseal.evidence.keys import Trust

commands = typer.Typer()

OutFile = Annotated[Path, typer.Option(help="The file to write.", dir_okay=False)]


@commands.command()
def audit(
    trust_file: TrustFile,
    export: Annotated[
        Path | None, typer.Option(help="A tenant's export, in place of the topic.", dir_okay=False)
    ] = None,
    access_log: Annotated[
        Path | None, typer.Option(help="The export's access log, if it is not in EXPORT.accesses.", dir_okay=False)
    ] = None,
    checkpoint: Annotated[list[Path] | None, typer.Option(help="One that you kept. May be repeated.")] = None,
    witnesses_file: WitnessesFile = None,
    as_json: AsJson = False,
) -> None:
    """Replay the evidence topic, or one tenant's export, with public keys alone."""
    from paperseal.evidence.audit.auditor import Auditor
    from paperseal.evidence.audit.export import ExportedBatches, audit_export, offer_cosigned_in
    from paperseal.evidence.checkpoint import Checkpoint
    from paperseal.infra.runtime.config_files import read_trust

    if access_log and not export:
        raise UserError("--access-log goes with --export. An audit of the topic reads the access log from the store.")
    trust, witnesses = read_trust(trust_file), witnesses_in(witnesses_file)
    kept = {path: _kept_note(path, trust) for path in checkpoint or ()}

    def auditor_with(has_batch: "HasBatch | None") -> "Auditor":
        checkpoints = [Checkpoint.verify(note, trust) for note in kept.values()]
        made = Auditor(trust, checkpoints, witnesses=witnesses, has_batch=has_batch)
        for path, note in kept.items():
            made.offer_cosigned(note, str(path))
        return made

    if export:
        access_log = access_log or (beside if (beside := _access_log_of(export)).exists() else None)
        batches = ExportedBatches(_lines(access_log)) if access_log else None
        auditor = auditor_with(batches.has if batches else None)
        if witnesses:
            offer_cosigned_in(_last_line(export), auditor)
        audit_export(_lines(export), auditor)
        if batches:
            batches.report_unsigned(auditor)
    else:
        from paperseal.tools.audit_store import StoredEvidence
        from paperseal.tools.audit_topic import audit_topic

        with with_broker() as settings:
            stored = StoredEvidence.within_reach(settings)
            auditor = auditor_with(stored.has_batch if stored else None)
            for note in stored.cosigned() if stored and witnesses else ():
                auditor.offer_cosigned(note, "the store")
            audit_topic(settings, auditor)
    report = auditor.finish()
    show(report.model_dump_json() if as_json else "\n".join(report.lines()))
    raise typer.Exit(0 if report.passed else 1)


@commands.command("checkpoint")
def keep_checkpoint(
    out: OutFile,
    stamped: Annotated[bool, typer.Option("--stamped", help="The latest with an RFC 3161 stamp, in OUT.tsr.")] = False,
) -> None:
    """Save the tenant's latest checkpoint, to hold later audits to."""
    with connected() as client:
        if stamped:
            stamp = client.request("GET", "/v1/log/stamp").json()
            out.with_name(f"{out.name}.tsr").write_bytes(base64.b64decode(stamp["response"]))
        note = stamp["checkpoint"].encode() if stamped else client.request("GET", "/v1/log/checkpoint").content
    out.write_bytes(note)
    show(f"{out} covers {int(note.splitlines()[1])} events. Keep it where the operator cannot change it.")


@commands.command("export")
def export_log(out: OutFile) -> None:
    """Save the tenant's whole log, for `audit --export`. Its access log goes to OUT.accesses."""
    with connected() as client:
        with out.open("wb") as file:
            client.fetch("/v1/log/export", file)
        size = int(json.loads(_last_line(out))["checkpoint"].splitlines()[1])
        with _access_log_of(out).open("wb") as file:
            client.fetch(f"/v1/access-log/export?size={size}", file)
    show(f"Wrote {out} and {_access_log_of(out)}. Keep them together.")


@commands.command()
def restore() -> None:
    """Put back on the evidence topic what the archive has and the topic lacks. Stop the services first."""
    from paperseal.tools.restore_evidence import restore_evidence

    with with_broker(services_stopped=True) as settings:
        restored = restore_evidence(settings)
    for tenant, count in restored.items():
        show(f"Tenant {tenant}: {count} events restored.")
    # The views may hold a last few events that never reached the archive.
    if "database_url" in settings.model_fields_set:
        say("Run `paperseal views rebuild` before you start the services.")
    else:
        for file in (settings.home / "views").glob("views.db*"):
            file.unlink()


def _access_log_of(export: Path) -> Path:
    return export.with_name(f"{export.name}.accesses")


def _kept_note(path: Path, trust: "Trust") -> str:
    from paperseal.evidence.checkpoint import Checkpoint, note_in
    from paperseal.evidence.keys import Untrusted

    try:
        Checkpoint.verify(note := note_in(b"".join(_lines(path)).decode()), trust)
    except Untrusted as error:
        raise UserError(f"The checkpoint {path} cannot be used: {error}.") from None
    return note


def _last_line(path: Path) -> bytes:
    return b"".join(deque((line for line in _lines(path) if line.strip()), maxlen=1))


def _lines(path: Path) -> Iterator[bytes]:
    """In UTF-8. PowerShell saves what a command prints as UTF-16."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="replace") as text:
        yield from map(str.encode, text)
