"""A verified job, in words."""

from typing import Any

from paperseal.core.status.left_out import left_out_in_words, left_out_of
from paperseal.evidence.keys import rfc3339
from paperseal.evidence.story import changes_in, input_name, lineage_of, witnessing_of
from paperseal.evidence.verify import Verified


def summary_of(verified: Verified) -> dict[str, list[str]]:
    """Labelled lines that answer the auditor's question."""
    job, facts, subjects = verified.job, verified.manifest["predicate"], verified.manifest["subject"]
    outcome = facts["outcome"] + (f" ({facts['reason']})" if facts["reason"] else "")
    content = [f"{kind} expired" for kind in job.expired]
    if job.erased:
        content.insert(0, "erased")
    if job.held:
        content.append("under a legal hold")
    input_names = [each["name"] for each in subjects[: len(job.inputs)]]
    inputs = [
        _input(subject) + (f" named {input_name(verified, index)}" if verified.details else "")
        for index, subject in enumerate(subjects[: len(job.inputs)])
    ]
    parent, key = job.request.parent, f" with the key {job.request.upstream_key}" if job.request.upstream_key else ""
    summary = {
        "Job": [f"{job.id} of tenant {job.tenant}"],
        "Made from": [*lineage_of(verified), f"Its manifest is sha256:{parent.manifest_sha256}"] if parent else [],
        "Came in": [f"{facts['submitted']}, from {facts['submitter']}{key}", *inputs],
        "Read by": [line for engine in facts["engines"] for line in _engine(engine)]
        or [f"what read job {parent.job}" if parent else "no OCR engine"],
        "Forms": [f"{form['name']}, version {form['version']}" for form in facts.get("forms", {}).get("read", ())],
        "Policy": [_policy(facts["policy"])],
        "Review": [_review(facts["review"]), *(changes_in(job.approval) if job.approval else ())],
        "Outcome": [f"{outcome}, sealed {facts['sealed']}"],
        "Went out": [
            f"{each['annotations']['file']} sha256:{each['digest']['sha256']}" for each in subjects[len(job.inputs) :]
        ],
        "Left out": left_out_in_words(left_out_of(job.plan), input_names) if job.published_files else [],
        "Content": [", ".join(content)] if content else [],
        "Log": [f"in a checkpoint of {verified.checkpoint.size} events, dated {rfc3339(verified.checkpoint.time_ms)}"],
        "Witnesses": list(witnessing_of(verified)),
    }
    return {label: lines for label, lines in summary.items() if lines}


def _input(subject: dict[str, Any]) -> str:
    facts = subject["annotations"]
    scan = f"scanned by {facts['malwareScanner']}" if facts.get("malwareScanner") else "no malware scan"
    found = f" ({facts['type']}, {facts['pages']} page(s), {scan})" if "type" in facts else ""
    return f"{subject['name']} sha256:{subject['digest']['sha256']}{found}"


def _engine(engine: dict[str, Any]) -> list[str]:
    pages = sum(each["last"] - each["first"] + 1 for each in engine["pages"])
    models = [f"{model['name']} sha256:{model['digest']['sha256']}" for model in engine["models"]]
    return [f"{engine['name']} {engine['version']} (recipe {engine['recipe']}), {pages} page(s)", *models]


def _policy(policy: dict[str, Any]) -> str:
    rules = ["review of every job" if policy["review"] == "all" else "review of what is doubtful"]
    if policy["review_below"] is not None:
        rules.append(f"and of pages under confidence {policy['review_below']}")
    if policy["review_sample_percent"]:
        rules.append(f"and of a {policy['review_sample_percent']}% sample")
    if policy["allow_skip_review"]:
        rules.append("callers may skip it")
    rules += [f"{what.replace('_', ' ')} required" for what in ("consent", "malware_scan") if policy[f"require_{what}"]]
    return "; ".join(rules)


def _review(review: dict[str, Any]) -> str:
    if "reviewer" in review:
        corrected = ", with corrections" if review.get("correctionsSha256") else ""
        return f"{review['decision']} by {review['reviewer']} at {review['time']}{corrected}"
    if review["decision"] == "skipped":
        doubts = review.get("doubts")
        counts = f": {doubts['words']} word(s), and {doubts['regions']} place(s) left unread" if doubts else ""
        return f"skipped at the caller's request, although some pages were doubtful{counts}"
    return "none was needed" if review["decision"] == "not_needed" else "none took place"
