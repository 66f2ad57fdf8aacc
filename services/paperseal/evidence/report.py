"""A page to print, for people: the verdict, the story, what it does not prove, and the digests."""

import time
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import Any

import jinja2

from paperseal.evidence.keys import Trust
from paperseal.evidence.story import count, input_name, moment, story_of
from paperseal.evidence.verify import NotVerified, Verified

_MOST_DIGESTS = 24


def report_of(
    jobs: Sequence[Verified],
    trust: Trust,
    *,
    in_hand: Mapping[str, str] | None = None,
    notes: Sequence[str] = (),
    by_the_operator: bool = False,
) -> str:
    """`in_hand` gives the digests of files that the auditor holds, by their names."""
    parts = [
        {
            "job": each.job,
            "findings": list(_findings(each, in_hand or {})),
            "uncovered": each.uncovered,
            "story": story_of(each),
            "witnessed": bool(each.cosignatures),
            "digests": _digests(each),
        }
        for each in jobs
    ]
    return _rendered(trust, parts=parts, notes=notes, by_the_operator=by_the_operator)


def failure_report(failure: NotVerified, trust: Trust) -> str:
    return _rendered(trust, failure=failure)


def _rendered(trust: Trust, **values: object) -> str:
    template = jinja2.Template((files("paperseal.evidence") / "report.html").read_text("utf-8"), autoescape=True)
    return str(template.render(values, deployment=trust.deployment, now=moment(int(time.time() * 1000))))


def _findings(verified: Verified, in_hand: Mapping[str, str]) -> Iterator[str]:
    job, checked = verified.job, verified.outputs_checked
    yield f"Its {job.events} steps are signed, in order, and unchanged."
    if checked:
        yield f"{'Every file' if checked > 1 else 'The file'} here that went out is unchanged ({checked} checked)."
    if absent := len(job.published_files) - checked:
        yield f"{count(absent, 'file')} that went out {'is' if absent == 1 else 'are'} not here, and so not checked."
    if verified.inputs_checked:
        yield f"What is in the folder “inputs” is exactly what came in ({verified.inputs_checked} checked)."
    outputs = {file.sha256: file.name for file in job.published_files}
    for name, sha256 in in_hand.items():
        if sha256 in job.inputs:
            yield f"Your {name} is exactly what came in as {input_name(verified, job.inputs.index(sha256))}."
        elif sha256 in outputs:
            yield f"Your {name} is exactly what went out as {outputs[sha256]}."


def _digests(verified: Verified) -> dict[str, str]:
    job, facts = verified.job, verified.manifest["predicate"]
    subjects: list[dict[str, Any]] = verified.manifest["subject"]
    found = {"The manifest": str(job.manifest_sha256)}
    if parent := job.request.parent:
        found[f"The manifest of job {parent.job[:8]}"] = parent.manifest_sha256
    for index, subject in enumerate(subjects[:_MOST_DIGESTS]):
        came_in = "The list of places to black out" if job.relation == "redacts" else f"File {index + 1}, as it came in"
        found[subject["annotations"].get("file", came_in)] = subject["digest"]["sha256"]
    if len(subjects) > _MOST_DIGESTS:
        found[f"{len(subjects) - _MOST_DIGESTS:,} more files"] = "in the manifest"
    for engine in facts["engines"]:
        found |= {f"{engine['name']} model {model['name']}": model["digest"]["sha256"] for model in engine["models"]}
    found |= {f"Form {form['name']}": form["version"] for form in facts.get("forms", {}).get("read", ())}
    if key := job.request.upstream_key:
        found["The sender's key"] = key
    return found | {f"The log at {count(verified.checkpoint.size, 'event')}": verified.checkpoint.root.hex()}
