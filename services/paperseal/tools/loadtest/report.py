"""A load test's figures, as JSON and as a page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from importlib.resources import files

import httpx
import jinja2
from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel

from paperseal.core.reasons import Reason
from paperseal.core.status.job import Explanation
from paperseal.core.status.latency import Spread
from paperseal.tools.loadtest.play import Played


class ScenarioReport(BaseModel):
    scenario: str
    states: dict[str, int]
    # For each kind of job, how many came to each end.
    kinds: dict[str, dict[str, int]]
    # "total" runs from the upload until the client learns that the job is settled.
    segments: dict[str, Spread]
    expired_leases: int
    # None if no service's metrics could be read.
    duplicate_deliveries: int | None
    backlog_pages_done: int | None
    slowest: Explanation
    # Each job's start and its total, in seconds.
    points: list[tuple[float, float]]


def report_of(
    name: str, played: Sequence[Played], *, duplicates: int | None, backlog_done: int | None
) -> ScenarioReport:
    durations: defaultdict[str, list[float]] = defaultdict(list, acknowledgement=[j.acknowledged_ms for j in played])
    for segment in (each for job in played for each in job.explanation.segments if each.finished):
        durations[segment.name].append(segment.duration_ms)
    durations["download"] = [job.download_ms for job in played]
    durations["total"] = [job.settled_ms for job in played]
    failures = [each.reason for job in played for each in job.explanation.failed_attempts]
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for job in filter(lambda job: job.kind, played):
        kinds[job.kind][job.status.reason or f"published as {len(job.status.outputs)}"] += 1
    return ScenarioReport(
        scenario=name,
        states=Counter(job.status.state.value for job in played),
        kinds={kind: dict(ends) for kind, ends in kinds.items()},
        segments={segment: Spread.of(values) for segment, values in durations.items()},
        expired_leases=failures.count(Reason.LEASE_EXPIRED),
        duplicate_deliveries=duplicates,
        backlog_pages_done=backlog_done,
        slowest=max(played, key=lambda job: job.settled_ms).explanation,
        points=[(round(job.at_s, 2), round(job.settled_ms / 1000, 3)) for job in played],
    )


def duplicate_deliveries(metrics_urls: Sequence[str]) -> int | None:
    try:
        texts = [httpx.get(url, trust_env=False).raise_for_status().text for url in metrics_urls]
    except httpx.HTTPError:
        return None
    samples = [each for text in texts for family in text_string_to_metric_families(text) for each in family.samples]
    return int(sum(s.value for s in samples if s.name == "paperseal_duplicate_deliveries_total")) if texts else None


def as_page(outcomes: Sequence[ScenarioReport]) -> str:
    template = jinja2.Template((files("paperseal.tools.loadtest") / "report.html").read_text(), autoescape=True)
    return str(template.render(outcomes=outcomes))
