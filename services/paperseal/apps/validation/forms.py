"""What a reviewer must be asked about the copies of forms in a job."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from paperseal.core.forms.answers import Answer, answers_of
from paperseal.core.forms.copies import Copy
from paperseal.core.reasons import Reason
from paperseal.core.review.concerns import Concern
from paperseal.core.review.draft import FieldCheck

_NAMED = 6
_HEADINGS = {
    Reason.REQUIRED_FIELD_EMPTY: "Required and empty",
    Reason.FIELD_RULE_BROKEN: "Against its rule",
    Reason.DOUBTFUL_FIELD: "Hard to read",
}


@dataclass
class FormFindings:
    concerns: list[Concern] = field(default_factory=list)
    # By the page's position. A page whose copy is at fault as a whole is here too, with none.
    checks: defaultdict[int, list[FieldCheck]] = field(default_factory=lambda: defaultdict(list))


def examine_copies(copies: Iterable[Copy]) -> FormFindings:
    found = FormFindings()
    for copy in copies:
        first = min(copy.pages)
        names: defaultdict[Reason, list[str]] = defaultdict(list)
        for answer in answers_of(copy).values():
            for position in _to_check(answer):
                problem = " ".join(answer.problems.values()) or None
                found.checks[position].append(
                    FieldCheck(name=answer.field.name, label=answer.field.label, problem=problem)
                )
            if _to_check(answer):
                names[next(iter(answer.problems), Reason.DOUBTFUL_FIELD)].append(answer.field.name)
        title = f"{copy.form.name} on {_pages(sorted(copy.pages))}"
        details = [(reason, f"{words} in {title}: {_listed(names[reason])}.") for reason, words in _HEADINGS.items()]
        details = [(reason, detail) for reason, detail in details if names[reason]]
        if copy.missing_pages:
            details.insert(
                0, (Reason.FORM_PAGE_MISSING, f"The copy of {title} lacks its {_pages(copy.missing_pages)}.")
            )
        if copy.may_be_mixed:
            mixed = f"Pages came in disorder, so check that the copy of {title} is all one person's."
            details.append((Reason.DOUBTFUL_FIELD, mixed))
        if details:
            found.checks.setdefault(first, [])
        found.concerns += [Concern(reason=reason, detail=detail, page=first) for reason, detail in details]
    return found


def _to_check(answer: Answer) -> list[int]:
    return [position for position, reading in answer.readings.items() if answer.problems or reading.doubtful]


def _pages(positions: list[int]) -> str:
    return ("page " if len(positions) == 1 else "pages ") + _listed([str(each + 1) for each in positions])


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
