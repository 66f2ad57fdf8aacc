"""What is wrong with a command that its schema allows.

These checks are stricter than those on stored events, which must stay readable for good. An event that passes them can
be signed, sent on Kafka, and folded into views, tasks and a manifest.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from paperseal.core.lifecycle import commands
from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.evolve import is_legal
from paperseal.core.lifecycle.job import Job
from paperseal.core.media import LAID_OUT, PDF
from paperseal.core.outputs import Form, file_name
from paperseal.core.plan import Plan, Run
from paperseal.core.reasons import Reason
from paperseal.core.record import Record, canonical
from paperseal.core.submission import MAX_INPUTS

# RFC 8785 has no way to write a larger one.
MAX_INTEGER = 2**53 - 1
MAX_JOB_BYTES = 10**15
# A task holds two such bodies and up to 10,000 digests, and Kafka takes 1 MB. A plan is bounded by its pages instead.
MAX_BODY_BYTES = 100_000


def flaw_in_submission(submit: commands.Submit | commands.Derive) -> Reason | None:
    sizes = submit.request.sizes_bytes
    counted = 1 <= len(submit.inputs) == len(sizes) <= MAX_INPUTS
    sound = counted and min(sizes) >= 0 and sum(sizes) <= MAX_JOB_BYTES and _is_modest(submit)
    names_parent_rightly = (submit.request.parent is not None) == isinstance(submit, commands.Derive)
    return None if sound and names_parent_rightly else Reason.MALFORMED_RECORD


def flaw_in(job: Job, command: commands.Command) -> Reason | None:
    """None also for a report that comes too late, which is ignored whatever it says."""
    body, lease = command.body, command.lease
    if isinstance(body, commands.Claim | commands.Renew):
        return None
    if isinstance(body, ev.Approved):
        return None if lease is None and _is_sound_approval(job, body) else Reason.MALFORMED_RECORD
    if not isinstance(body, commands.Fail | ev.TaskResult):
        return None if lease is None and _is_modest(body) else Reason.MALFORMED_RECORD
    if lease is None or not job.is_leased_to(lease):
        return None
    if isinstance(body, commands.Fail):
        named = [*([] if body.input is None else [body.input]), *(each.input for each in body.other_faults)]
        return None if _is_modest(body) and _all_below(len(job.inputs), named) else Reason.MALFORMED_RESULT
    if not (_is_well_formed(job, body, lease.task) and is_legal(job, body, lease, command.actor)):
        return Reason.MALFORMED_RESULT
    if isinstance(body, ev.Accepted) and sum(each.pages for each in body.documents) > job.policy.max_pages:
        return Reason.TOO_MANY_PAGES
    if isinstance(body, ev.Validated | ev.ReviewRequested) and len(body.plan.outputs) > job.policy.max_outputs:
        return Reason.TOO_MANY_OUTPUTS
    return None


def _is_well_formed(job: Job, result: ev.TaskResult, task: int) -> bool:
    match result:
        case ev.Accepted():
            return _is_modest(result)
        case ev.PagesRead():
            return _is_modest(result) and min(result.page_engines, default=-1) >= -1
        case ev.OutputStored():
            return _is_modest(result) and _are_named_rightly(job, result.files, task)
        case _:
            doubts = result.doubts
            doubtful = result.unreviewed if isinstance(result, ev.Validated) else result.doubtful
            return (
                0 <= result.lowest_confidence <= 100
                and _all_below(MAX_INTEGER, (doubts.words, doubts.regions) if doubts else ())
                and _is_sound_plan(job, result.plan)
                and _lie_within(job, doubtful)
                and _has_exact_integers(result.model_dump(mode="json"))
            )


def _is_sound_approval(job: Job, approval: ev.Approved) -> bool:
    plan, turned = approval.plan, approval.turned
    return (
        (plan is None or (len(plan.outputs) <= job.policy.max_outputs and _is_sound_plan(job, plan)))
        and _lie_within(job, [Run(input=each.input, first=each.page, count=1) for each in turned])
        and all(each.degrees in (90, 180, 270) for each in turned)
        and _has_exact_integers(approval.model_dump(mode="json"))
    )


def _is_sound_plan(job: Job, plan: Plan) -> bool:
    used = [run for output in plan.outputs for run in output.runs]
    return all(output.runs for output in plan.outputs) and _lie_within(job, used) and _lie_within(job, plan.blank)


def _are_named_rightly(job: Job, files: Sequence[ev.OutputFile], task: int) -> bool:
    def names(form: Form) -> Iterable[str]:
        numbers = range(1, len(job.inputs) + 1) if form is Form.ORIGINAL else [task + 1]
        return (file_name(form, number, kind) for number in numbers for kind in (PDF, *LAID_OUT))

    distinct = 0 < len(files) == len({file.name for file in files})
    return distinct and all(file.name in names(file.form) and file.size_bytes >= 0 for file in files)


def _lie_within(job: Job, runs: Sequence[Run]) -> bool:
    counts = job.page_counts
    return (
        _all_below(len(counts), (run.input for run in runs))
        and all(0 <= run.first < run.first + run.count <= counts[run.input] for run in runs)
        and sum(run.count for run in runs) <= job.pages
    )


def _all_below(limit: int, numbers: Iterable[int]) -> bool:
    return all(0 <= number < limit for number in numbers)


def _is_modest(body: Record) -> bool:
    datum = body.model_dump(mode="json")
    return _has_exact_integers(datum) and len(canonical(datum)) <= MAX_BODY_BYTES


def _has_exact_integers(datum: Any) -> bool:
    if isinstance(datum, dict | list):
        return all(map(_has_exact_integers, datum.values() if isinstance(datum, dict) else datum))
    return not isinstance(datum, int) or abs(datum) <= MAX_INTEGER
