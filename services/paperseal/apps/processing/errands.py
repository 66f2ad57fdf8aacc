"""Parses a blank for the api, or tries a form on a filled copy. Its child runs only while it is needed."""

import time
from contextlib import suppress
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar

import structlog

from paperseal.apps.processing.replies import Prepared, require_sound, require_sound_blank
from paperseal.core.forms.copies import FormPages
from paperseal.core.forms.definition import MAX_FORM_PAGES, FormDefinition
from paperseal.core.forms.output import form_copy
from paperseal.core.pages import Inspection, Page
from paperseal.core.reasons import Failure, Reason
from paperseal.documents.form_shelf import write_shelf
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.errands import DEADLINE_S, FILE, TEMPLATE, Answer, Errand, Request, last_errand
from paperseal.infra.storage.forms import FormStore, picture_name
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.storage.objects import storage_faults
from paperseal.infra.storage.scratch import JobFolder, child_folder
from paperseal.infra.worker.hatch import Wanted
from paperseal.infra.worker.sandbox import Sandbox

T = TypeVar("T")

_LOOK_EVERY_S, _AFTER_A_FAULT_S, _CHILD_KEPT_S = 0.5, 5, 60
_MOST_TEMPLATE_BYTES, _MOST_PICTURE_BYTES = 64 << 20, 16 << 20
_OUR_FAULTS = (Reason.CANCELLED_ON_REQUEST, Reason.STORAGE_FAULT, Reason.DISK_FULL, Reason.OBJECT_MISSING)
_PROBLEMS = {
    Reason.TOO_MANY_PAGES: f"It has more than {MAX_FORM_PAGES} pages.",
    Reason.TIMEOUT: f"It took more than {DEADLINE_S} seconds to read. Give only the pages that are filled in.",
    Reason.OUT_OF_MEMORY: "Reading it took more memory than a worker allows. Scan it at a lower resolution.",
    Reason.ENGINE_CRASHED: "The parser crashed on it. Print it to PDF, or scan it again.",
}


class Errands:
    def __init__(self, service: ServiceContext, store: ContentStore, sandbox: Sandbox) -> None:
        self._service, self._store, self._sandbox = service, store, sandbox
        self._forms = FormStore(store)
        # On the monotonic clock.
        self._deadline = self._last_used = 0.0

    def serve(self) -> None:
        seen, pause_s = None, _LOOK_EVERY_S
        while not self._service.stopping.wait(pause_s):
            try:
                if (last := last_errand(self._store.objects)) != seen:
                    for errand in Errand.listed(self._store):
                        self._run(errand)
                seen, pause_s = last, _LOOK_EVERY_S
            except Failure:
                pause_s = _AFTER_A_FAULT_S
            if time.monotonic() - self._last_used > _CHILD_KEPT_S:
                self._sandbox.close()
        self._sandbox.close()

    def _run(self, errand: Errand) -> None:
        try:
            if (request := errand.take()) is None:
                return
            self._deadline = time.monotonic() + DEADLINE_S
            with storage_faults(), child_folder(self._service.settings.scratch_dir) as folder:
                answer = self._answer(errand, request, JobFolder(folder))
        except Failure as failure:
            problem = _PROBLEMS.get(failure.reason, failure.reason.message)
            answer = Answer(failed=True) if failure.reason in _OUR_FAULTS else Answer(problem=problem)
        except Exception:
            structlog.get_logger().exception("errand_crashed")
            answer = Answer(failed=True)
        self._last_used = time.monotonic()
        with suppress(ContentErased):
            errand.give(answer)

    def _answer(self, errand: Errand, request: Request, folder: JobFolder) -> Answer:
        file = folder.download(FILE, errand.content.named_chunks("originals", FILE))
        found = self._call(Inspection, "inspect", path=file, max_pages=MAX_FORM_PAGES, max_pixels=request.max_pixels)
        if request.form:
            return self._try(errand.tenant, request, request.form, file, found.pages, folder.new_path())
        template, picture = folder.new_path(), folder.new_path()
        wanted = Wanted(template, _MOST_TEMPLATE_BYTES)
        prepared = self._call(Prepared, "prepare", path=file, template=wanted, max_pixels=request.max_pixels)
        if prepared.blank is None:
            return Answer(problem=prepared.problem)
        errand.content.put_named("results", TEMPLATE, template.read_bytes())
        for index, page in enumerate(require_sound_blank(prepared.blank).pages):
            wanted = Wanted(picture, _MOST_PICTURE_BYTES)
            self._call(NoneType, "draw", path=file, index=index, page=page.model_dump(), picture=wanted)
            errand.content.put_named("results", picture_name(index), picture.read_bytes())
        return Answer(blank=prepared.blank)

    def _try(self, tenant: str, request: Request, form: FormDefinition, file: Path, pages: int, shelf: Path) -> Answer:
        write_shelf(shelf, [(form.version, form, self._forms.template(tenant, form))])
        as_usual = {"profile": "standard", "languages": ["eng"], "ocr": True, "find_separators": False}
        found = FormPages(lambda _: form)
        for index in range(min(pages, MAX_FORM_PAGES)):
            page = self._call(
                Page, "read", path=file, index=index, forms=shelf, max_pixels=request.max_pixels, **as_usual
            )
            found.add(index, require_sound(page, {form.version: form}.get).form)
        return Answer(copies=tuple(form_copy(copy, approved=False) for copy in found.copies()))

    def _call(self, returns: type[T], work: str, **arguments: Any) -> T:
        return self._sandbox.call(arguments | {"work": work}, returns, deadline=self._deadline, go_on=self._go_on)

    def _go_on(self) -> None:
        if self._service.stopping.is_set():
            raise Failure(Reason.CANCELLED_ON_REQUEST)
