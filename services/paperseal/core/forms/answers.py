"""Each field's value in one copy of a form, and what is wrong with it."""

from collections import defaultdict
from dataclasses import dataclass

from paperseal.core.forms.copies import Copy
from paperseal.core.forms.definition import FormField, Group
from paperseal.core.forms.values import is_same_text, misfit
from paperseal.core.pages import FieldReading
from paperseal.core.reasons import Reason

_TICKS_ALLOWED = {"exactly one": range(1, 2), "at most one": range(2), "at least one": range(1, 2**31)}
_EMPTY = {"text": "is empty", "box": "is not ticked", "choice": "has no box ticked", "signature": "is not signed"}


@dataclass
class Answer:
    field: FormField
    # By the page's position. A form may repeat a field, and there are none if its page is missing.
    readings: dict[int, FieldReading]
    # Sentences that hold none of the value.
    problems: dict[Reason, str]

    @property
    def position(self) -> int | None:
        """Of the reading that gives the value."""
        filled = (position for position, reading in self.readings.items() if reading.value)
        return next(filled, next(iter(self.readings), None))

    @property
    def reading(self) -> FieldReading | None:
        return None if self.position is None else self.readings[self.position]


def answers_of(copy: Copy) -> dict[str, Answer]:
    """For every field of the form, in its order."""
    readings: defaultdict[str, dict[int, FieldReading]] = defaultdict(dict)
    for position, page in copy.pages.items():
        for reading in page.fields:
            readings[reading.name][position] = reading
    answers = {each.name: Answer(each, readings[each.name], {}) for each in copy.form.fields}
    for answer in answers.values():
        answer.problems |= _problems(answer)
    for group in copy.form.groups:
        members = [answers[name] for name in group.boxes]
        if problem := _group_problem(group, members):
            for answer in members:
                answer.problems[Reason.FIELD_RULE_BROKEN] = problem
    return answers


def _problems(answer: Answer) -> dict[Reason, str]:
    if (reading := answer.reading) is None:
        return {Reason.FORM_PAGE_MISSING: "Its page is missing."}
    if answer.field.required and not reading.value:
        return {Reason.REQUIRED_FIELD_EMPTY: f"It is required, and {_EMPTY[answer.field.kind]}."}
    texts = [each.value for each in answer.readings.values() if each.value and isinstance(each.value, str)]
    if not all(is_same_text(text, texts[0]) for text in texts):
        return {Reason.FIELD_RULE_BROKEN: "It differs from page to page."}
    if texts and (wanted := misfit(answer.field, texts[0])):
        return {Reason.FIELD_RULE_BROKEN: f"It should be {wanted}."}
    return {}


def _group_problem(group: Group, members: list[Answer]) -> str | None:
    readings = [answer.reading for answer in members]
    ticked = sum(bool(reading and reading.value) for reading in readings)
    # The tick may be on a page that is missing.
    if ticked in _TICKS_ALLOWED[group.rule] or (not ticked and None in readings):
        return None
    return (
        f"{group.rule.capitalize()} box of {group.name} must be ticked, and {f'{ticked} are' if ticked else 'none is'}."
    )
