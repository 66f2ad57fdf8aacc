from functools import partial
from pathlib import Path

import structlog

from paperseal.apps.processing.errands import Errands
from paperseal.apps.processing.languages import keep_languages_announced
from paperseal.apps.processing.redacting import redact_page
from paperseal.apps.processing.replies import require_sound
from paperseal.apps.processing.shelves import Shelves
from paperseal.core.forms.definition import FormDefinition
from paperseal.core.lifecycle.events import PagesRead
from paperseal.core.lifecycle.tasks import ReadPage, Result, Task
from paperseal.core.pages import Page
from paperseal.core.plan import places_in
from paperseal.core.reasons import Failure
from paperseal.core.split import AtSeparators
from paperseal.documents.ocr.models import NO_MODELS, PINS, find_models
from paperseal.documents.ocr.tessdata import find_tessdata
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.worker.runner import Runner
from paperseal.infra.worker.sandbox import Needs, Sandbox
from paperseal.infra.worker.task_context import TaskContext


def serve(service: ServiceContext) -> None:
    models = find_models(service.settings.models)
    if models is None:
        structlog.get_logger().warning("no_models", problem=NO_MODELS)
    keep_languages_announced(service, with_models=models is not None and service.settings.engine != "system")
    runner = Runner(service)
    forms = FormStore(runner.content)
    shelves = Shelves(service.settings, forms)
    errands = service.spawn(Errands(service, runner.content, reading_child(service.settings, models)).serve)
    service.spawn(lambda: shelves.keep_swept(service.stopping))
    runner.serve(lambda: PageReading(service.settings, models, forms, shelves))
    errands.join(5)
    shelves.close()
    runner.sender.close()


def reading_child(settings: Settings, models: Path | None) -> Sandbox:
    """Its files are named one by one as well, since they may be links that lead out of their folders."""
    tessdata = find_tessdata()
    reads = [tessdata, *tessdata.iterdir()] if tessdata else []
    reads += [models, *(models / name for name in PINS)] if models else []
    needs = Needs(
        config={"engine": settings.engine, "models": models},
        environment={"TESSDATA_PREFIX": str(tessdata)} if tessdata else {},
        reads=reads,
        program="tesseract" if settings.engine == "system" else None,
    )
    return Sandbox("paperseal.apps.processing.child", settings, needs)


class PageReading:
    def __init__(self, settings: Settings, models: Path | None, forms: FormStore, shelves: Shelves) -> None:
        self._forms, self._shelves = forms, shelves
        self._sandbox = reading_child(settings, models)

    def warm(self) -> None:
        self._sandbox.warm()

    def close(self) -> None:
        self._sandbox.close()

    def run(self, context: TaskContext) -> PagesRead:
        if context.task.relation == "redacts":
            return redact_page(context, self._sandbox)
        with self._shelves.of(context.task.tenant, context.task.request.forms_sha256) as shelf:
            read = tuple(self._read(context, shelf, *place) for place in places_in(context.task.runs))
        engines = list(dict.fromkeys(each.page.engine for each in read if each.page.engine))
        return PagesRead(
            result_sha256=context.store("results", Result(pages=read).model_dump_json().encode()),
            engines=tuple(engines),
            page_engines=tuple(engines.index(each.page.engine) if each.page.engine else -1 for each in read),
        )

    def _read(self, context: TaskContext, shelf: Path | None, input_index: int, index: int) -> ReadPage:
        options = context.task.options
        try:
            page = context.in_child(
                self._sandbox,
                Page,
                path=context.input_path(input_index),
                index=index,
                is_layout=context.task.documents[input_index].layout is not None,
                forms=shelf,
                profile=options.profile,
                languages=options.languages,
                ocr=options.ocr,
                find_separators=options.parsed_split == AtSeparators("barcode"),
                max_pixels=context.task.policy.max_pixels,
            )
            return ReadPage(
                input=input_index, index=index, page=require_sound(page, partial(self._in_force, context.task))
            )
        except Failure as failure:
            raise Failure(failure.reason, input_index=input_index) from None

    def _in_force(self, task: Task, version: str) -> FormDefinition | None:
        register = task.request.forms_sha256
        if register is None or version not in self._forms.versions_in_force(task.tenant, register):
            return None
        return self._forms.definition(task.tenant, version)
