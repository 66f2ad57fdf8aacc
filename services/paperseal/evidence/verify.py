"""Checks one job's folder against a trust file, with no service running.

1. Every event is signed by a ledger key, within that key's period.
2. The events form one chain, in a legal order, with none missing.
3. The manifest is signed by a projector key, and the chain records that very signature.
4. The manifest says exactly what the events say.
5. The event that records the manifest is in the tenant's transparency log.
6. Every output has the digest that the manifest gives it, and the folder has no other output.
7. Any input that is there is the one that came in, and so are the inputs' names.
8. If the auditor names witnesses, enough of them have cosigned the log.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Any

from paperseal.core.lifecycle.events import Closed, Event, Published
from paperseal.core.lifecycle.evolve import BrokenHistory, evolve
from paperseal.core.lifecycle.job import Job
from paperseal.core.outputs import is_output_name
from paperseal.core.record import digest
from paperseal.core.submission import Details
from paperseal.errors import PapersealError, TooNew
from paperseal.evidence.checkpoint import Checkpoint, origin_of, parse_proof
from paperseal.evidence.dsse import Envelope
from paperseal.evidence.entries import Entry
from paperseal.evidence.keys import Trust, Untrusted, require_authority
from paperseal.evidence.manifest import MANIFEST_TYPE, mismatch_of, recorded_envelope, statement
from paperseal.evidence.merkle import proves_inclusion
from paperseal.evidence.witnesses import Cosignature, Witnesses, other_signers
from paperseal.hashing import file_sha256

MANIFEST = "evidence/manifest.dsse.json"
EVENTS = "evidence/events.jsonl"
PROOF = "evidence/manifest.tlog-proof"
DETAILS = "inputs/details.json"
_INPUT = re.compile(r"inputs/([1-9][0-9]{0,5})-[^/]*")


class NotVerified(PapersealError):
    def __init__(self, code: str, where: str, what: str) -> None:
        super().__init__(f"{where}: {what}")
        self.code = code


@dataclass(frozen=True)
class Verified:
    job: Job
    manifest: dict[str, Any]
    checkpoint: Checkpoint
    outputs_checked: int
    # Files beside the job's, of which the evidence says nothing.
    uncovered: tuple[str, ...]
    events: tuple[Event, ...]
    # The inputs that were there to be checked, and the names and reference that they were sent with.
    inputs_checked: int
    details: Details | None
    # None if the auditor named no witness.
    cosignatures: tuple[Cosignature, ...] | None
    # Names on the checkpoint whose signatures nobody checked.
    unchecked_signers: tuple[str, ...]


def verify_folder(
    folder: Traversable, trust: Trust, *, evidence_only: bool = False, witnesses: Witnesses | None = None
) -> Verified:
    entries = _signed_events(folder, trust)  # 1
    job = _chain(entries)  # 2
    manifest, closing = _recorded_manifest(folder, trust, job, entries)  # 3
    if manifest.payload != statement(job, entries):  # 4
        with _blaming(MANIFEST):
            raise mismatch_of(manifest)
    checkpoint, note = _logged(folder, trust, closing)  # 5
    checked = _outputs(folder, job, may_be_absent=evidence_only or not job.has("outputs"))  # 6
    names = set(_file_names(folder))
    inputs, details = _inputs(folder, job, names), _details(folder, job) if DETAILS in names else None  # 7
    cosignatures = _cosigned(note, witnesses) if witnesses else None  # 8
    covered = {MANIFEST, EVENTS, PROOF, DETAILS, *inputs, *(file.name for file in job.published_files)}
    checked_names = {each.witness for each in cosignatures or ()}
    return Verified(
        job=job,
        manifest=json.loads(manifest.payload),
        checkpoint=checkpoint,
        outputs_checked=checked,
        uncovered=tuple(sorted(names - covered)),
        events=tuple(entry.event for entry in entries),
        inputs_checked=len(inputs),
        details=details,
        cosignatures=cosignatures,
        unchecked_signers=tuple(name for name in other_signers(note) if name not in checked_names),
    )


def holds_outputs(folder: Traversable) -> bool:
    return any(is_output_name(path.name) for path in folder.iterdir())


def _signed_events(folder: Traversable, trust: Trust) -> list[Entry]:
    entries = []
    for number, line in enumerate(_read(folder, EVENTS).removesuffix(b"\n").split(b"\n"), 1):
        with _blaming(f"{EVENTS}, the event on line {number}"):
            entries.append(Entry.verify(Envelope.parse(line), trust))
    return entries


def _chain(entries: list[Entry]) -> Job:
    job = None
    for number, entry in enumerate(entries, 1):
        try:
            job = evolve(job, entry.event, entry.hash)
        except BrokenHistory as error:
            present = any(each.event.job_seq == number - 1 for each in entries[number:])
            fault = "events were reordered" if present else "an event was removed or added"
            raise NotVerified("broken_chain", f"{EVENTS}, line {number}", f"{fault}: {error}") from None
    assert job
    return job


def _recorded_manifest(folder: Traversable, trust: Trust, job: Job, entries: list[Entry]) -> tuple[Envelope, Entry]:
    if job.manifest_sha256 is None and not (folder / MANIFEST).is_file():
        raise NotVerified("missing", MANIFEST, f"there is none: by its events, the job is still in state {job.state}")
    with _blaming(MANIFEST):
        manifest = Envelope.parse(_read(folder, MANIFEST))
        key = manifest.signer(trust, MANIFEST_TYPE)
        for entry in entries:
            if isinstance(entry.event.body, Published | Closed):
                require_authority(key, "projector", entry.event.time_ms)
                signature = entry.event.body.signature
                if (manifest.sha256, manifest) != (
                    signature.manifest_sha256,
                    recorded_envelope(manifest.payload, signature),
                ):
                    raise NotVerified("altered", MANIFEST, "it is not the manifest that the events record")
                return manifest, entry
    raise NotVerified("broken_chain", EVENTS, "an event was removed: the chain ends before it records the manifest")


def _logged(folder: Traversable, trust: Trust, closing: Entry) -> tuple[Checkpoint, str]:
    with _blaming(PROOF):
        index, hashes, note = parse_proof(_read(folder, PROOF).decode(errors="replace").replace("\r\n", "\n"))
        checkpoint = Checkpoint.verify(note, trust)
    ours = checkpoint.origin == origin_of(trust, closing.event.tenant) and index == closing.event.tenant_seq
    if not ours or not proves_inclusion(closing.envelope.payload, index, checkpoint.size, hashes, checkpoint.root):
        raise NotVerified("altered", PROOF, "it was altered: it does not prove that this manifest is in the log")
    return checkpoint, note


def _outputs(folder: Traversable, job: Job, *, may_be_absent: bool) -> int:
    expected = {file.name: file.sha256 for file in job.published_files}
    present = sorted(path.name for path in folder.iterdir() if is_output_name(path.name))
    for name in present:
        if name not in expected:
            raise NotVerified("altered", name, "it was added: the manifest does not name it")
        if file_sha256(folder / name) != expected[name]:
            raise NotVerified("altered", name, "it was altered: its SHA-256 is not the one in the manifest")
    if (missing := sorted(expected.keys() - set(present))) and not may_be_absent:
        raise NotVerified("missing", missing[0], "it is missing. To check the evidence alone, pass --evidence-only")
    return len(present)


def _inputs(folder: Traversable, job: Job, names: set[str]) -> set[str]:
    numbered = {name: int(match[1]) for name in names if (match := _INPUT.fullmatch(name))}
    ours = {name: job.inputs[number - 1] for name, number in numbered.items() if number <= len(job.inputs)}
    for name, sha256 in sorted(ours.items()):
        if file_sha256(folder / name) != sha256:
            raise NotVerified("altered", name, "it was altered: it is not the file that came in")
    return set(ours)


def _details(folder: Traversable, job: Job) -> Details | None:
    if digest(data := _read(folder, DETAILS)) != job.request.details_sha256:
        raise NotVerified("altered", DETAILS, "it was altered: these are not the names that came in")
    with suppress(ValueError):
        return Details.model_validate_json(data)
    return None


def _cosigned(note: str, witnesses: Witnesses) -> tuple[Cosignature, ...]:
    with _blaming(PROOF):
        found = witnesses.cosignatures(note)
    if shortfall := witnesses.shortfall(found):
        remedy = "A bundle is cosigned a few seconds after its job ends, so download it again. If that does not help"
        raise NotVerified(
            "not_witnessed", PROOF, f"{shortfall}. {remedy}, the witnesses have not accepted this history"
        )
    return found


def _file_names(folder: Traversable, prefix: str = "") -> Iterator[str]:
    for each in folder.iterdir():
        if each.is_dir():
            yield from _file_names(each, f"{prefix}{each.name}/")
        else:
            yield prefix + each.name


def _read(folder: Traversable, name: str) -> bytes:
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise NotVerified("missing", name, f"it cannot be read ({error.strerror or 'it is not there'})") from None


@contextmanager
def _blaming(where: str) -> Iterator[None]:
    try:
        yield
    except Untrusted as error:
        raise NotVerified(error.code, where, str(error)) from None
    except TooNew as error:
        raise NotVerified("too_new", where, str(error).removesuffix(".")) from None
