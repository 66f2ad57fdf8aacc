"""A job's manifest: an in-toto Statement that follows from its events alone, so a replay gives the same bytes."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.job import Job, State
from paperseal.core.lifecycle.parent import Parent
from paperseal.core.outputs import FORMS
from paperseal.core.pages import Engine
from paperseal.core.plan import Place, Plan, Run, places, runs_of
from paperseal.core.record import canonical
from paperseal.errors import TooNew
from paperseal.evidence.dsse import Envelope
from paperseal.evidence.entries import Entry
from paperseal.evidence.keys import Untrusted, rfc3339

MANIFEST_TYPE = "application/vnd.in-toto+json"
PREDICATE_TYPE = "urn:paperseal:manifest:v1"


def statement(job: Job, entries: Sequence[Entry]) -> bytes:
    assert job.sealed_events and job.sealed_ms
    covered = entries[: job.sealed_events]
    events = [entry.event for entry in covered]
    published = job.state in (State.VALIDATED, State.PUBLISHED)
    # Copied as signed, so that a later release with more settings rebuilds the same manifest.
    request = json.loads(covered[0].envelope.payload)["body"]
    predicate = {
        "tenant": job.tenant,
        "job": job.id,
        "outcome": "published" if published else job.state.value,
        "reason": job.reason and job.reason.value,
        "submitter": job.submitter,
        "submitted": rfc3339(job.request.submitted_ms),
        "sealed": rfc3339(job.sealed_ms),
        "consent": job.request.consent,
        "options": request["options"],
        "policy": request["policy"],
        "events": [entry.hash for entry in covered],
        "engines": _engines(job, events),
        "pageMap": job.plan and _page_map(job.plan),
        "review": _review(events),
    }
    if job.request.upstream_key:
        predicate["upstreamKey"] = job.request.upstream_key
    if job.request.forms_sha256:
        predicate["forms"] = {"registerSha256": job.request.forms_sha256, "read": _forms(job) if published else []}
    if job.request.parent:
        predicate["parent"] = _parent(job.request.parent)
    subjects = _inputs(job) + (_outputs(job) if published else [])
    body = {"subject": subjects, "predicateType": PREDICATE_TYPE, "predicate": predicate}
    return canonical({"_type": "https://in-toto.io/Statement/v1"} | body)


def mismatch_of(manifest: Envelope) -> Untrusted | TooNew:
    """What to say of a well-signed manifest that is not the one which we make from its events."""
    with suppress(ValueError, LookupError, TypeError):
        if json.loads(manifest.payload)["predicateType"] != PREDICATE_TYPE:
            return TooNew("The signed manifest")
    return Untrusted("altered", "it does not say what the events say")


def recorded_envelope(payload: bytes, signature: ev.ManifestSignature) -> Envelope:
    return Envelope(MANIFEST_TYPE, payload, signature.keyid, base64.b64decode(signature.sig))


def _inputs(job: Job) -> list[dict[str, Any]]:
    subjects = []
    for index, sha256 in enumerate(job.inputs):
        facts: dict[str, Any] = {"bytes": job.request.sizes_bytes[index]}
        if job.documents:
            found = job.documents[index]
            facts |= {"type": found.media_type, "pages": found.pages, "signed": found.signed}
            facts["malwareScanner"] = found.malware_scanner
            if layout := found.layout:
                facts["layout"] = {"sha256": layout.sha256, "omissionsSha256": layout.omissions_sha256}
        subjects.append({"name": f"input/{index}", "digest": {"sha256": sha256}, "annotations": facts})
    return subjects


def _outputs(job: Job) -> list[dict[str, Any]]:
    return [
        {
            "name": FORMS[file.form].subject.format(index=index, file_name=file.name),
            "digest": {"sha256": file.sha256},
            "annotations": {"file": file.name, "bytes": file.size_bytes},
        }
        for index, files in sorted(job.outputs.items())
        for file in files
    ]


def _forms(job: Job) -> list[dict[str, Any]]:
    outputs: dict[ev.FormVersion, list[int]] = {}
    for index, files in sorted(job.outputs.items()):
        for form in (form for file in files for form in file.forms):
            outputs.setdefault(form, []).append(index)
    return [{"name": form.name, "version": form.version, "outputs": found} for form, found in outputs.items()]


def _engines(job: Job, events: Sequence[ev.Event]) -> list[dict[str, Any]]:
    pages = places(job.page_counts)
    read_by: dict[Engine, list[Place]] = {}
    for event in events:
        if isinstance(event.body, ev.PagesRead) and event.lease:
            for position, engine in zip(job.task_pages(event.lease.task), event.body.page_engines, strict=True):
                if engine >= 0:
                    read_by.setdefault(event.body.engines[engine], []).append(pages[position])
    return [
        {
            "name": engine.name,
            "version": engine.version,
            "recipe": engine.recipe,
            "models": [{"name": model.name, "digest": {"sha256": model.sha256}} for model in engine.models],
            "pages": _ranges(runs_of(sorted(read))),
        }
        for engine, read in read_by.items()
    ]


def _parent(parent: Parent) -> dict[str, Any]:
    facts: dict[str, Any] = {"job": parent.job, "relation": parent.relation, "manifestSha256": parent.manifest_sha256}
    if parent.submitter:
        facts["submitter"] = parent.submitter
    if parent.removed:
        facts["removed"] = {"areas": parent.removed.areas, "pages": parent.removed.pages}
    return facts


def _page_map(plan: Plan) -> dict[str, Any]:
    return {
        "outputs": [_ranges(output.runs) for output in plan.outputs],
        "setAside": [{"input": each.input, "page": each.page + 1, "reason": each.why} for each in plan.set_aside],
        "blank": _ranges(plan.blank),
    }


def _review(events: Sequence[ev.Event]) -> dict[str, Any]:
    review: dict[str, Any] = {"decision": "none"}
    for event in events:
        who = {"reviewer": event.actor, "time": rfc3339(event.time_ms)}
        match event.body:
            case ev.Validated() as judged:
                review = {"decision": "not_needed", "lowestConfidence": judged.lowest_confidence}
                if judged.unreviewed:
                    review |= {"decision": "skipped", "doubtful": _ranges(judged.unreviewed)}
                review |= _doubts(judged.doubts)
            case ev.ReviewRequested() as asked:
                draft = asked.plan
                review |= {"reason": asked.reason.value, "lowestConfidence": asked.lowest_confidence}
                review |= {"doubtful": _ranges(asked.doubtful), "draftSha256": asked.draft_sha256}
                review |= {"previewsSha256": asked.previews_sha256} | _doubts(asked.doubts)
            case ev.Approved() as approved:
                review |= who | {"decision": "approved", "correctionsSha256": approved.corrections_sha256}
                review |= _changes(approved, draft)
            case ev.Declined() as declined:
                review |= who | {"decision": "rejected", "noteSha256": declined.note_sha256}
    return review


def _changes(approved: ev.Approved, draft: Plan) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if counts := approved.corrected:
        changes["corrected"] = {
            "wordsReplaced": counts.words_replaced,
            "wordsRemoved": counts.words_removed,
            "textsAdded": counts.texts_added,
            "fields": counts.fields,
        }
    if approved.plan:
        changes["draftPageMap"] = _page_map(draft)
    if turned := approved.turned:
        changes["turned"] = [{"input": each.input, "page": each.page + 1, "degrees": each.degrees} for each in turned]
    return changes


def _doubts(doubts: ev.Doubts | None) -> dict[str, Any]:
    return {"doubts": {"words": doubts.words, "regions": doubts.regions}} if doubts else {}


def _ranges(runs: Sequence[Run]) -> list[dict[str, int]]:
    """People read the manifest, so its pages are counted from 1."""
    return [{"input": run.input, "first": run.first + 1, "last": run.first + run.count} for run in runs]
