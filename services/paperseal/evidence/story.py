"""What a verified job's evidence says, in sentences for someone who is no engineer."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from paperseal.core.lifecycle import events as ev
from paperseal.core.lifecycle.job import State
from paperseal.core.outputs import Form
from paperseal.core.status.left_out import left_out_in_words, left_out_of
from paperseal.evidence.verify import Verified

_MOST_LISTED = 12
_KINDS = {
    "application/pdf": "a PDF",
    "message/rfc822": "an e-mail",
    "text/html": "a web page",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "a Word file",
}
_ENGINES = {"pp-ocr": "PP-OCR", "tesseract": "Tesseract"}


def story_of(verified: Verified) -> dict[str, list[str]]:
    """Sentences under headings."""
    job = verified.job
    names = [input_name(verified, index) for index in range(len(job.inputs))]
    left_out = [f"Left out: {each}." for each in left_out_in_words(left_out_of(job.plan), names)]
    story = {
        "What came in": _few(list(_came_in(verified))),
        "What read it": list(_read_by(verified)),
        "What people did": [*done_by_people(verified), *custody_of(verified)],
        "What went out": _few(list(_went_out(verified))),
        "Pages left out": (_few(left_out) or ["None. Every page that came in went out."])
        if job.published_files
        else [],
        "Who witnessed it": list(witnessing_of(verified)),
    }
    return {heading: sentences for heading, sentences in story.items() if sentences}


def input_name(verified: Verified, index: int) -> str:
    names = verified.details.file_names if verified.details else ()
    return f"“{names[index]}”" if index < len(names) and names[index] else f"file {index + 1}"


def moment(time_ms: int) -> str:
    time = datetime.fromtimestamp(time_ms / 1000, UTC)
    return f"{time.day} {time:%B %Y at %H:%M:%S} UTC"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def lineage_of(verified: Verified) -> Iterator[str]:
    job = verified.job
    if (parent := job.request.parent) is None:
        return
    if parent.removed:
        removed = f"{count(parent.removed.areas, 'place')} on {count(parent.removed.pages, 'page')}"
        yield f"This is a redacted copy of job {parent.job}. {job.submitter} chose {removed} to black out."
    else:
        yield f"This amends job {parent.job}, whose files {parent.submitter} sent. {job.submitter} reopened it."


def done_by_people(verified: Verified) -> Iterator[str]:
    review, job = verified.manifest["predicate"]["review"], verified.job
    if job.relation == "redacts":
        yield from lineage_of(verified)
    for event in verified.events:
        match event.body:
            case ev.Approved() as approved:
                yield f"{event.actor} reviewed it, and approved it on {moment(event.time_ms)}."
                yield from changes_in(approved)
            case ev.Declined():
                yield f"{event.actor} reviewed it, and rejected it on {moment(event.time_ms)}."
            case ev.Cancelled():
                yield f"{event.actor} cancelled it on {moment(event.time_ms)}."
    if review["decision"] == "skipped":
        yield f"Nobody reviewed it. {job.submitter} asked to skip review, although {_doubts(review)}."
    elif review["decision"] == "not_needed" and job.relation != "redacts":
        yield "Nobody reviewed it or changed it. The software found nothing that it doubted."
    elif review["decision"] == "none":
        yield "Nobody reviewed it."


def changes_in(approved: ev.Approved) -> list[str]:
    changes = []
    if done := approved.corrected:
        kinds = {
            f"corrected {count(done.words_replaced, 'word')}": done.words_replaced,
            f"removed {count(done.words_removed, 'word')} from the text": done.words_removed,
            f"typed in {count(done.texts_added, 'passage')}": done.texts_added,
            f"set or confirmed {count(done.fields, 'form field')}": done.fields,
        }
        changes += [words for words, number in kinds.items() if number]
    elif approved.corrections_sha256:
        changes.append("corrected the text")
    if approved.plan:
        changes.append("changed which pages go into which document")
    if approved.turned:
        changes.append(f"turned {count(len(approved.turned), 'page')}")
    *first, last = changes or ["changed nothing"]
    return [f"The reviewer {', '.join(first)} and {last}." if first else f"The reviewer {last}."]


def custody_of(verified: Verified) -> Iterator[str]:
    for event in verified.events:
        when = moment(event.time_ms)
        match event.body:
            case ev.Held():
                yield f"{event.actor} placed a legal hold on it on {when}."
            case ev.Released():
                yield f"{event.actor} lifted the hold on {when}."
            case ev.Erased():
                yield f"{event.actor} had its content erased on {when}."
            case ev.Expired(content=content):
                yield f"Its {content} reached the end of their retention on {when}."


def witnessing_of(verified: Verified) -> Iterator[str]:
    for each in verified.cosignatures or ():
        yield f"{each.witness} vouched on {moment(each.time_ms)} for the log that holds this record."
    if verified.cosignatures is None:
        yield "No witness was checked, so the operator's word was taken that this is the only history."
    if verified.unchecked_signers:
        yield f"Signatures in these names are there, but were not checked: {', '.join(verified.unchecked_signers)}."


def _came_in(verified: Verified) -> Iterator[str]:
    job = verified.job
    if job.relation == "redacts":
        yield f"Nothing new came in. The copy was asked for on {moment(job.request.submitted_ms)}."
        return
    if job.request.parent:
        yield from lineage_of(verified)
        yield f"That was on {moment(job.request.submitted_ms)}, and nothing new came in."
    else:
        yield f"{job.submitter} sent {count(len(job.inputs), 'file')} on {moment(job.request.submitted_ms)}."
    if verified.details and verified.details.reference:
        yield f"The sender's reference was “{verified.details.reference}”."
    for index, found in enumerate(job.documents):
        kind = _KINDS.get(found.media_type, "a picture" if found.media_type.startswith("image/") else "a text file")
        pages = f"laid out as {count(found.pages, 'page')}" if found.layout else f"of {count(found.pages, 'page')}"
        unshown = " Parts of it are not on those pages." if found.layout and found.layout.omissions_sha256 else ""
        name = input_name(verified, index)
        yield f"{name[0].upper()}{name[1:]} was {kind} {pages}.{unshown}"


def _read_by(verified: Verified) -> Iterator[str]:
    job, facts, read = verified.job, verified.manifest["predicate"], 0
    if job.request.parent:
        yield f"Its text is that of job {job.request.parent.job}, whose own evidence says what read it."
        if facts["engines"] and job.published_files:
            yield "A text recognition program read the copy back, and found none of the phrases that were to go."
        return
    for engine in facts["engines"]:
        read += (pages := sum(each["last"] - each["first"] + 1 for each in engine["pages"]))
        name = _ENGINES.get(engine["name"], engine["name"])
        yield f"The text recognition program {name} read {count(pages, 'page')}."
    if not job.published_files:
        return
    if rest := job.pages - read:
        why = (
            "The sender asked for none."
            if not job.options.ocr
            else "A page needs none if it is digital text, or blank."
        )
        yield f"No text recognition ran on {count(rest, 'page')}. {why}"
    for form in facts.get("forms", {}).get("read", ()):
        yield f"It was recognised as holding the registered form “{form['name']}”."


def _went_out(verified: Verified) -> Iterator[str]:
    job = verified.job
    if not job.published_files:
        why = f" {job.reason.message}" if job.reason and job.state is not State.CANCELLED else ""
        yield f"Nothing. The job was {job.state.value}.{why}"
        return
    assert job.plan
    when = next(event.time_ms for event in verified.events if isinstance(event.body, ev.Published))
    yield f"{count(len(job.outputs), 'document')} went out on {moment(when)}."
    for index, files in sorted(job.outputs.items()):
        pages = sum(run.count for run in job.plan.outputs[index].runs)
        pdf, *others = sorted(files, key=lambda file: file.form is not Form.PDF)
        beside = f", with {', '.join(file.name for file in others)}" if others else ""
        yield f"{pdf.name} has {count(pages, 'page')}{beside}."


def _doubts(review: dict[str, Any]) -> str:
    if not (doubts := review.get("doubts")) or not any(doubts.values()):
        return "the software had found a reason for one"
    return (
        f"the software doubted {count(doubts['words'], 'word')} and could not read {count(doubts['regions'], 'place')}"
    )


def _few(sentences: list[str]) -> list[str]:
    more = len(sentences) - _MOST_LISTED
    return [*sentences[:_MOST_LISTED], f"The manifest lists {more:,} more."] if more > 1 else sentences
