import secrets
from collections.abc import Iterator
from functools import partial

from pydantic import ValidationError

from paperseal.apps.validation.children import parents_plan, without_review
from paperseal.apps.validation.judge import judge
from paperseal.apps.validation.previews import store_previews
from paperseal.apps.validation.starts import starts_of
from paperseal.core.layouts import Omissions
from paperseal.core.lifecycle.events import ReviewRequested, Validated
from paperseal.core.lifecycle.tasks import ReadPage, Result, first_positions
from paperseal.core.reasons import Failure, Reason
from paperseal.core.review.concerns import Concern
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.worker.runner import Runner
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext


def serve(service: ServiceContext) -> None:
    runner = Runner(service)
    forms = FormStore(runner.content)
    runner.serve(lambda: Judging(service.settings, forms))
    runner.sender.close()


class Judging:
    """The verdict needs only our own JSON. A child process starts when a job first needs pictures or its bookmarks."""

    def __init__(self, settings: Settings, forms: FormStore) -> None:
        self._forms = forms
        self._sandbox = Sandbox("paperseal.apps.validation.child", settings)

    def warm(self) -> None:
        pass

    def close(self) -> None:
        self._sandbox.close()

    def run(self, context: TaskContext) -> Validated | ReviewRequested:
        definitions = partial(self._forms.definition, context.task.tenant)
        verdict = judge(
            context.task,
            _pages(context),
            draw=secrets.randbelow(100),
            definitions=definitions,
            starts_document=starts_of(context, self._sandbox),
            plan=parents_plan(context),
            not_shown=list(_not_shown(context)),
        )
        if isinstance(verdict, Validated):
            return verdict
        if context.task.relation == "redacts":
            return without_review(context, verdict)
        return verdict.request(context.task, store_previews(context, self._sandbox, _pages(context), verdict))


def _pages(context: TaskContext) -> Iterator[ReadPage]:
    for result in context.task.results:
        try:
            yield from Result.model_validate_json(context.load("results", result.sha256)).pages
        except ValidationError:
            raise Failure(Reason.MALFORMED_RESULT) from None


def _not_shown(context: TaskContext) -> Iterator[Concern]:
    documents = context.task.documents
    for start, document in zip(first_positions([each.pages for each in documents]), documents, strict=False):
        if sha256 := document.layout and document.layout.omissions_sha256:
            for each in Omissions.model_validate_json(context.load("originals", sha256)).omissions:
                yield Concern(reason=Reason.CONTENT_NOT_SHOWN, detail=each.detail, page=start + each.page)
