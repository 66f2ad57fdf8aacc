"""The admission task: each input's digest, then malware, then its type, its size and whether it can be read."""

import time
from collections.abc import Callable
from functools import partial

import structlog
from pydantic import ValidationError

from paperseal.apps.admission import clamd
from paperseal.apps.admission.children import admit_child
from paperseal.apps.admission.layout import attachments, store_layout
from paperseal.core.lifecycle.events import Accepted, Document
from paperseal.core.media import CSV, JSON, LAID_OUT, MAIL, TEXT, type_claimed_by
from paperseal.core.pages import Inspection
from paperseal.core.phrases import is_phrase
from paperseal.core.plan import fixed_groups
from paperseal.core.reasons import Failure, InputFault, Reason
from paperseal.core.submission import Details, reference_digest
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.inbox import Inbox
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext

# A job this short is read a page a task, so that its pages spread over all cores.
SHORT_JOB_PAGES = 8
# Pages that hold only known words are read in a few milliseconds, far less than a task costs.
TEXT_PAGES_PER_TASK = 10


class ContentCheck:
    def __init__(self, settings: Settings, store: ContentStore) -> None:
        self._store = store
        self._clamd = settings.clamd
        self._sandbox = Sandbox("paperseal.apps.admission.child", settings)

    def warm(self) -> None:
        self._sandbox.warm()

    def close(self) -> None:
        self._sandbox.close()

    def run(self, context: TaskContext) -> Accepted:
        if context.task.relation:
            return admit_child(context)
        task, request = context.task, context.task.request
        not_taken = Inbox(self._store, task.tenant).take(task.job, task.inputs, request, watch=context.while_wanted)
        if request.details_sha256 in not_taken:
            raise Failure(not_taken[request.details_sha256])
        names = dict(enumerate(self._checked_details(context).file_names))
        documents = self._check_all(context, not_taken, names)
        pages = sum(document.pages for document in documents)
        if len(fixed_groups(task.options.parsed_split, pages) or ()) > task.policy.max_outputs:
            raise Failure(Reason.TOO_MANY_OUTPUTS)
        pages_per_task = 1 if pages <= SHORT_JOB_PAGES else task.policy.pages_per_task
        if all(document.media_type in (TEXT, CSV, JSON) for document in documents):
            pages_per_task = TEXT_PAGES_PER_TASK
        return Accepted(documents=tuple(documents), pages_per_task=pages_per_task)

    def _check_all(self, context: TaskContext, not_taken: dict[str, Reason], names: dict[int, str]) -> list[Document]:
        """Goes on after a bad file, so that one rejection names all of them."""
        documents: list[Document] = []
        faults: list[InputFault] = []
        for index, sha256 in enumerate(context.task.inputs):
            pages_left = context.task.policy.max_pages - sum(document.pages for document in documents)
            try:
                if sha256 in not_taken:
                    raise Failure(not_taken[sha256])
                documents.append(self._check(context, index, names.get(index, ""), pages_left=pages_left))
            except Failure as failure:
                if not failure.reason.retryable:
                    faults.append(InputFault(input=index, reason=failure.reason, seems=failure.seems))
                elif not faults:
                    raise Failure(failure.reason, input_index=index) from None
                # A retry could not save the job, and the page limit is no fault of the files that follow.
                if failure.reason.retryable or failure.reason is Reason.TOO_MANY_PAGES:
                    break
        if faults:
            raise Failure(
                faults[0].reason, input_index=faults[0].input, other_faults=tuple(faults[1:]), seems=faults[0].seems
            )
        return documents

    def _check(self, context: TaskContext, index: int, name: str, *, pages_left: int) -> Document:
        policy = context.task.policy
        path = context.original_path(index)
        scanner = self._scan(context, partial(clamd.scan, path))
        limits = {"max_pages": pages_left, "max_pixels": policy.max_pixels}
        found = context.in_child(self._sandbox, Inspection, path=path, claimed=type_claimed_by(name), **limits)
        if found.media_type not in policy.media_types:
            raise Failure(Reason.MEDIA_TYPE_NOT_ALLOWED)
        if found.media_type not in LAID_OUT:
            if not 0 < found.pages <= pages_left:
                raise Failure(Reason.MALFORMED_RESULT)
            return Document(**dict(found), malware_scanner=scanner)
        if found.media_type == MAIL and scanner:
            scans = (
                self._scan(context, partial(clamd.scan_stream, each))
                for each in attachments(context, self._sandbox, path)
            )
            # Each is scanned even if another could not be. The evidence names a scanner only if all were.
            scanner = None if None in list(scans) else scanner
        pages, layout = store_layout(context, self._sandbox, path, found.media_type, pages_left=pages_left)
        return Document(media_type=found.media_type, pages=pages, signed=False, malware_scanner=scanner, layout=layout)

    def _scan(self, context: TaskContext, scan: Callable[..., str]) -> str | None:
        try:
            if self._clamd is None:
                raise Failure(Reason.SCANNER_UNAVAILABLE)
            timeout_s = max(1, context.deadline - time.monotonic())
            return scan(address=self._clamd, timeout_s=timeout_s, go_on=context.go_on)
        except Failure as failure:
            if isinstance(failure, clamd.NotScanned):
                structlog.get_logger().warning("not_scanned", cause=failure.cause)
            if failure.reason is Reason.MALWARE or context.task.policy.require_malware_scan:
                raise
            return None

    def _checked_details(self, context: TaskContext) -> Details:
        try:
            details = context.details()
        except ValidationError:
            raise Failure(Reason.MALFORMED_RECORD) from None
        if (context.task.options.split == "text") != is_phrase(details.split_phrase or ""):
            raise Failure(Reason.INVALID_OPTIONS)
        reference, declared = details.reference, context.task.request.reference_sha256
        if reference and declared not in self._store.naming.spellings(reference_digest(context.task.tenant, reference)):
            raise Failure(Reason.CHECKSUM_MISMATCH)
        return details
