"""Finds what a reviewer's marks cover in a published job. It reads only our own files of words and fields."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from paperseal.apps.api.context import Context
from paperseal.apps.api.problems import Problem
from paperseal.apps.api.routes.downloads import stored
from paperseal.core.forms.output import FieldsFile
from paperseal.core.lifecycle.events import OutputFile
from paperseal.core.lifecycle.job import Job
from paperseal.core.outputs import Form
from paperseal.core.pages import Box, Page
from paperseal.core.redaction.areas import found_on, is_inside
from paperseal.core.redaction.marks import MAX_MARKS, Area, Findings, Marks, OutputPage
from paperseal.core.redaction.parts import Half, halves_on, joined, parts_on
from paperseal.core.words_file import page_lines, page_of

At = tuple[int, int]


def output_pages(job: Job) -> tuple[int, ...]:
    assert job.plan
    return tuple(sum(run.count for run in output.runs) for output in job.plan.outputs)


def file_of(job: Job, output: int, form: Form) -> OutputFile | None:
    """`output` is counted from 1."""
    return next((file for file in job.outputs[output - 1] if file.form is form), None)


def findings_of(api: Context, job: Job, marks: Marks) -> Findings:
    counts = output_pages(job)
    for each in (*marks.words, *marks.boxes, *marks.spared):
        if each.output > len(counts) or each.page > counts[each.output - 1]:
            raise Problem(422, "invalid_mark", f"The job has no page {each.page} in output {each.output}.")
    by_page = _by_page(marks)
    findings = Findings(found=[], unmatched=[], unread=[])
    halves: list[Half] = []
    for at, page, fields in _pages(api, job, set(marks.fields)):
        on_page = marks.model_copy(update={name: by_page[name, at] for name in ("words", "boxes", "spared")})
        if beyond := [each.word for each in on_page.words if each.word >= len(page.words)]:
            raise Problem(422, "invalid_mark", f"Page {at[1]} of output {at[0]} has no word {beyond[0]}.")
        findings.found += (found := list(found_on(page, at, on_page, fields)))
        halves += halves_on(page, at, on_page, found)
        findings.parts += islice(parts_on(page, at, on_page, found), max(0, MAX_MARKS - len(findings.parts)))
        if len(findings.found) + len(halves) > MAX_MARKS:
            raise Problem(422, "invalid_mark", f"That marks over {MAX_MARKS:,} places. Use longer phrases.")
        covered = [box for each in found if not each.spared for box in each.boxes]
        unread = (box for box in page.unread_regions if not is_inside(box, covered))
        findings.unread += [Area.model_construct(output=at[0], page=at[1], box=box) for box in unread]
    broken = joined(halves)
    taken = {(each.output, each.page, each.word) for each in broken}
    findings.parts = [each for each in findings.parts if (each.output, each.page, each.word) not in taken]
    findings.found = sorted(findings.found + broken, key=lambda each: (each.output, each.page))
    findings.unmatched += _missing(marks.phrases, {each.phrase for each in findings.found})
    findings.unmatched += _missing(marks.fields, {each.field for each in findings.found})
    return findings


def _missing(wanted: tuple[str, ...], found: set[str | None]) -> list[str]:
    return [each for each in wanted if each not in found]


def _by_page(marks: Marks) -> defaultdict[tuple[str, At], list[OutputPage]]:
    placed = defaultdict[tuple[str, At], list[OutputPage]](list)
    for name in ("words", "boxes", "spared"):
        for each in getattr(marks, name):
            placed[name, (each.output, each.page)].append(each)
    return placed


def _pages(api: Context, job: Job, field_names: set[str]) -> Iterator[tuple[At, Page, list[tuple[str, Box]]]]:
    for output in range(1, len(job.outputs) + 1):
        fields = defaultdict(list)
        if field_names and (file := file_of(job, output, Form.FIELDS)):
            for copy in FieldsFile.model_validate_json(b"".join(stored(api, job, "outputs", file.sha256))).forms:
                for name, value in copy.fields.items():
                    if name in field_names and value.box:
                        fields[value.page].append((name, value.box))
        words = file_of(job, output, Form.WORDS)
        assert words
        for number, line in enumerate(page_lines(stored(api, job, "outputs", words.sha256)), 1):
            yield (output, number), page_of(line), fields[number]
