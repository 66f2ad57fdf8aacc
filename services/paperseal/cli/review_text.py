"""A draft as `paperseal review` prints it. Pages, words and unread ink count from 1 here."""

from collections.abc import Iterator, Sequence

from paperseal.core.pages import Page
from paperseal.core.review.corrections import Correction, corrected
from paperseal.core.review.decisions import ReviewPage
from paperseal.core.status.job import JobStatus
from paperseal.core.status.left_out import left_out_in_words


def summary_lines(status: JobStatus, reference: str | None, file_names: Sequence[str]) -> Iterator[str]:
    yield f"Job {status.job_id} is {status.state}. {status.message or ''}".rstrip()
    yield f"Files: {', '.join(file_names)}"
    if reference:
        yield f"Reference: {reference}"
    if (options := status.options) and (options.split or options.expected_documents):
        expected = f", {options.expected_documents} expected" if options.expected_documents else ""
        yield f"Documents: {len(status.outputs)} found{expected}"
    if status.left_out:
        yield f"Left out: {'; '.join(left_out_in_words(status.left_out, file_names))}"
    yield f"Draft: {status.draft_sha256}"


def has_doubts(summary: ReviewPage) -> bool:
    return summary.output is not None and summary.holds_doubts


def page_title(position: int, pages: Sequence[ReviewPage], file_names: Sequence[str]) -> str:
    page = pages[position]
    source = f" ({file_names[page.input]}, page {page.index + 1})" if len(file_names) > 1 else ""
    fate = f", confidence {page.confidence}" if page.output else ", left out"
    return f"Page {position + 1} of {len(pages)}{source}{fate}"


def page_lines(page: Page, summary: ReviewPage, *, whole: bool) -> list[str]:
    """The lines that hold a doubt, with the doubts marked; or the `whole` page with every word numbered."""
    words = list(page.words)
    for place, word in enumerate(page.words):
        if whole or place in summary.doubtful_words:
            readings = f"{word.text}|{word.alternative}" if word.alternative else word.text
            doubt = "?" if whole and place in summary.doubtful_words else ""
            words[place] = word.model_copy(update={"text": f"[{place + 1}:{readings}]{doubt}", "source": "reviewer"})
    # Unread ink is shown just where text that is typed for it would be read.
    ink = [Correction(page=0, box=box, text=f"[ink{at}]") for at, box in enumerate(summary.unread_regions, 1)]
    marked = corrected(page.model_copy(update={"words": tuple(words)}), ink)
    checked = {check.name for check in summary.fields}
    wanted = {word.line for word in marked.words if word.source == "reviewer" or word.field in checked}
    kept = tuple(word for word in marked.words if word.line in wanted or not has_doubts(summary))
    places = [
        f"[ink{at}] gave no text. It is {left:.0%} across and {top:.0%} down the page."
        for at, (left, top, _, _) in enumerate(summary.unread_regions, 1)
    ]
    return [*marked.model_copy(update={"words": kept}).text.splitlines(), *places]
