"""The verdict on a job's pages."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from paperseal.apps.validation.forms import examine_copies
from paperseal.apps.validation.starts import StartsDocument, no_page
from paperseal.core.fax import Header, header_of, missing_pages
from paperseal.core.forms.copies import Definitions, FormPages
from paperseal.core.lifecycle.events import Doubts, ReviewRequested, Validated
from paperseal.core.lifecycle.tasks import ReadPage, Task, first_positions
from paperseal.core.pages import Page
from paperseal.core.plan import Plan, Run, make_plan, places, places_in, runs_of
from paperseal.core.reasons import Failure, Reason
from paperseal.core.review.concerns import Concern
from paperseal.core.review.draft import FieldCheck, draft_digest
from paperseal.core.split import AtSeparators, AtStarts


@dataclass
class _Findings:
    """Positions among all the job's pages. The pages themselves are not kept, so memory stays flat."""

    blank: set[int] = field(default_factory=set)
    separators: set[int] = field(default_factory=set)
    starts: set[int] = field(default_factory=set)
    forms: dict[int, str] = field(default_factory=dict)
    unread: set[int] = field(default_factory=set)
    weak: set[int] = field(default_factory=set)
    with_text: set[int] = field(default_factory=set)
    confidence: dict[int, int] = field(default_factory=dict)
    doubtful_words: Counter[int] = field(default_factory=Counter)
    unread_regions: Counter[int] = field(default_factory=Counter)
    fax_headers: dict[int, Header] = field(default_factory=dict)


@dataclass(frozen=True)
class Doubt:
    """A person must look. It becomes an event once the pages have been drawn for them."""

    reason: Reason
    plan: Plan
    lowest_confidence: int
    doubtful: tuple[Run, ...]
    counts: Doubts
    concerns: tuple[Concern, ...]
    # By the page's position.
    field_checks: dict[int, list[FieldCheck]]

    def request(self, task: Task, previews_sha256: str) -> ReviewRequested:
        results = [result.sha256 for result in task.results]
        return ReviewRequested(
            reason=self.reason,
            plan=self.plan,
            lowest_confidence=self.lowest_confidence,
            doubtful=self.doubtful,
            doubts=self.counts,
            previews_sha256=previews_sha256,
            draft_sha256=draft_digest(task.inputs, results, previews_sha256, self.plan),
        )


def judge(
    task: Task,
    pages: Iterable[ReadPage],
    *,
    draw: int,
    definitions: Definitions,
    not_shown: Sequence[Concern] = (),
    starts_document: StartsDocument = no_page,
    plan: Plan | None = None,
) -> Validated | Doubt:
    """`draw` is a random number from 0 to 99, for sampling. A result that is not well formed raises Failure.

    A job that is made from another is given its `plan`.
    """
    options, policy = task.options, task.policy
    counts = [document.pages for document in task.documents]
    expected = places(counts)
    form_pages = FormPages(definitions)
    found = _examine(pages, expected, policy.review_below, form_pages, starts_document)
    split = options.parsed_split
    plan = plan or make_plan(counts, split, blank=found.blank, separators=found.separators, starts=found.starts)
    if len(plan.outputs) > policy.max_outputs:
        raise Failure(Reason.TOO_MANY_OUTPUTS)

    aside = {(each.input, each.page) for each in plan.set_aside}
    going_out = {position for position, place in enumerate(expected) if place not in aside}
    unread, weak = found.unread & going_out, found.weak & going_out
    gaps = missing_pages(found.fax_headers, [index for index, _ in expected])
    broken_faxes = {each.page for each in gaps if each.page is not None}
    starts = first_positions(counts)
    documents = ([starts[index] + page for index, page in places_in(output.runs)] for output in plan.outputs)
    in_forms = examine_copies(copy for positions in documents for copy in form_pages.copies(positions))
    doubtful = runs_of([expected[position] for position in sorted(unread | weak | broken_faxes | set(in_forms.checks))])
    lowest = min((score for position, score in found.confidence.items() if position in going_out), default=100)
    doubts = Doubts(
        words=sum(found.doubtful_words[position] for position in going_out),
        regions=sum(found.unread_regions[position] for position in going_out),
    )
    unseparated = isinstance(split, AtSeparators) and not plan.set_aside
    unstarted = isinstance(split, AtStarts) and not found.starts
    held = {name for position, name in found.forms.items() if position in going_out}
    lacking = [name for name in dict.fromkeys(policy.required_forms) if name not in held]

    named: list[Concern] = [] if options.skip_review else [*gaps, *in_forms.concerns]
    named += not_shown
    named += [Concern(reason=Reason.REQUIRED_FORM_MISSING, detail=f"The form {name} is missing.") for name in lacking]
    reasons = {each.reason for each in named}

    grounds = {
        Reason.AMENDMENT: task.relation == "amends",
        Reason.ALL_BLANK: going_out <= found.blank | found.separators,
        Reason.CONTENT_NOT_SHOWN: bool(not_shown),
        Reason.FAX_PAGES_MISSING: Reason.FAX_PAGES_MISSING in reasons,
        Reason.UNEXPECTED_DOCUMENT_COUNT: options.expected_documents not in (None, len(plan.outputs)),
        Reason.NO_SEPARATOR: unseparated and options.expected_documents != 1,
        Reason.REQUIRED_FORM_MISSING: bool(lacking),
        Reason.NO_DOCUMENT_START: unstarted and options.expected_documents != 1,
        Reason.NO_TEXT: options.ocr and not going_out & found.with_text,
        Reason.FORM_PAGE_MISSING: Reason.FORM_PAGE_MISSING in reasons,
        Reason.REQUIRED_FIELD_EMPTY: Reason.REQUIRED_FIELD_EMPTY in reasons,
        Reason.FIELD_RULE_BROKEN: Reason.FIELD_RULE_BROKEN in reasons,
        Reason.DOUBTFUL_FIELD: Reason.DOUBTFUL_FIELD in reasons,
        Reason.LOW_CONFIDENCE: bool(weak) and not options.skip_review,
        Reason.UNREAD_CONTENT: bool(unread) and not options.skip_review,
        Reason.REVIEW_ASKED: options.review,
        Reason.POLICY_REVIEW: policy.review == "all",
        Reason.SAMPLED: draw < policy.review_sample_percent,
    }
    if reason := next((reason for reason, holds in grounds.items() if holds), None):
        # The reviewer may bring these pages back.
        in_the_rest = examine_copies(form_pages.copies(sorted(set(found.forms) - going_out)))
        return Doubt(reason, plan, lowest, doubtful, doubts, tuple(named), {**in_forms.checks, **in_the_rest.checks})
    return Validated(plan=plan, lowest_confidence=lowest, unreviewed=doubtful, doubts=doubts)


def _examine(
    pages: Iterable[ReadPage],
    expected: list[tuple[int, int]],
    review_below: int | None,
    form_pages: FormPages,
    starts_document: StartsDocument,
) -> _Findings:
    found = _Findings()
    position = -1
    for position, read in enumerate(pages):
        page = read.page
        if position >= len(expected) or (read.input, read.index) != expected[position] or not _well_formed(page):
            raise Failure(Reason.MALFORMED_RESULT)
        form_pages.add(position, page.form)
        if page.form:
            found.forms[position] = page.form.name
        if starts_document(position, page):
            found.starts.add(position)
        if header := header_of(page):
            found.fax_headers[position] = header
        if page.separator or page.blank:
            (found.separators if page.separator else found.blank).add(position)
            continue
        if page.unread or page.unread_regions:
            found.unread.add(position)
        if page.words:
            found.with_text.add(position)
        found.confidence[position] = page.confidence
        found.doubtful_words[position] = sum(word.doubtful for word in page.words)
        found.unread_regions[position] = len(page.unread_regions)
        is_under_policy = page.engine is not None and page.confidence < (review_below or 0)
        if found.doubtful_words[position] or is_under_policy:
            found.weak.add(position)
    if position + 1 != len(expected):
        raise Failure(Reason.MALFORMED_RESULT)
    return found


def _well_formed(page: Page) -> bool:
    sized = all(0 < side < math.inf for side in (page.width, page.height))
    boxes = chain((word.box for word in page.words), page.unread_regions)
    return sized and all(0 <= left <= right <= 1 and 0 <= top <= bottom <= 1 for left, top, right, bottom in boxes)
