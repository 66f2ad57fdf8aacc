"""One task makes one output, so a retry never makes a finished one again."""

import json
from collections import Counter
from functools import partial
from pathlib import Path

from paperseal.apps.publication.fields import write_fields
from paperseal.apps.publication.pages import drawn_page, final_pages, require_phrases_gone
from paperseal.core.forms.copies import FormPages
from paperseal.core.lifecycle.events import OutputFile, OutputStored
from paperseal.core.lifecycle.tasks import Task
from paperseal.core.outputs import Form, file_name
from paperseal.core.plan import places_in
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.worker.hatch import Wanted
from paperseal.infra.worker.replies import MAX_REPLY_BYTES
from paperseal.infra.worker.runner import Runner
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext, own_objects

_ASSEMBLED = (Form.PDF, Form.TEXT, Form.WORDS)


def serve(service: ServiceContext) -> None:
    runner = Runner(service)
    forms = FormStore(runner.content)
    runner.serve(lambda: Publishing(service.settings, forms))
    runner.sender.close()


class Publishing:
    def __init__(self, settings: Settings, forms: FormStore) -> None:
        self._forms = forms
        self._sandbox = Sandbox("paperseal.apps.publication.child", settings)

    def warm(self) -> None:
        self._sandbox.warm()

    def close(self) -> None:
        self._sandbox.close()

    def run(self, context: TaskContext) -> OutputStored:
        listing, fields = context.folder.new_path(), context.folder.new_path()
        form_pages = FormPages(partial(self._forms.definition, context.task.tenant))
        made = {form: context.folder.new_path() for form in _ASSEMBLED}
        try:
            sources = _list_pages(context, listing, form_pages)
            wanted = {str(form): Wanted(path, _most_bytes(context.task)) for form, path in made.items()}
            paths, pdfa = [path for _, path in sources], context.task.options.pdfa or context.task.policy.pdfa
            places = context.in_child(self._sandbox, list, listing=listing, inputs=paths, pdfa=pdfa, **wanted)
            if context.task.relation == "redacts":
                require_phrases_gone(context, self._sandbox, pdf=made[Form.PDF], listing=listing)
            files = [_stage(context, form, file_name(form, context.task.task + 1), path) for form, path in made.items()]
            if forms := write_fields(form_pages, fields, approved=context.task.approved):
                files.append(
                    _stage(context, Form.FIELDS, file_name(Form.FIELDS, context.task.task + 1), fields).model_copy(
                        update={"forms": forms}
                    )
                )
        finally:
            for path in (listing, fields, *made.values()):
                path.unlink(missing_ok=True)
        # PDF/A cannot hold attached files. A part of a split gets no original: it would hold other people's pages.
        bereft = [index for place, (index, _) in enumerate(sources) if place in places]
        taken = Counter(index for index, _ in places_in(context.task.runs))
        whole = [index for index, count in taken.items() if count == context.task.documents[index].pages]
        for index in filter(lambda each: context.task.documents[each].keeps_original or each in bereft, whole):
            name = file_name(Form.ORIGINAL, index + 1, context.task.documents[index].media_type)
            files.append(_stage(context, Form.ORIGINAL, name, context.original_path(index)))
        return OutputStored(files=tuple(files))


def _stage(context: TaskContext, form: Form, name: str, path: Path) -> OutputFile:
    """Stores one file. No reader can find the object until an event names it, so it is read back first."""
    sha256, size = context.store("outputs", path), path.stat().st_size
    with own_objects():
        for _ in context.content.chunks("outputs", sha256, size=size):
            pass
    return OutputFile(form=form, name=name, sha256=sha256, size_bytes=size)


def _most_bytes(task: Task) -> int:
    """More than any honest output has: its inputs several times over, and each page as bare pixels."""
    a_page = 4 * task.policy.max_pixels + MAX_REPLY_BYTES
    return 8 * sum(task.request.sizes_bytes) + a_page * sum(run.count for run in task.runs)


def _list_pages(context: TaskContext, listing: Path, form_pages: FormPages) -> list[tuple[int, Path]]:
    """Returns the files that the pages come from, each after its input. The listing names each by its place there."""
    titles = _bookmark_titles(context)
    sources: dict[tuple[int, Path], int] = {}
    with listing.open("w") as file:
        for position, read in enumerate(final_pages(context)):
            form_pages.add(position, read.page.form)
            drawn = read.drawn_sha256
            path, index = (drawn_page(context, drawn), 0) if drawn else (context.input_path(read.input), read.index)
            entry = {"input": sources.setdefault((read.input, path), len(sources)), "index": index}
            page = {"bookmark": titles.pop(read.input, None), "page": read.page.model_dump(mode="json")}
            print(json.dumps(entry | page), file=file)
    return list(sources)


def _bookmark_titles(context: TaskContext) -> dict[int, str]:
    task = context.task
    if len(task.inputs) == 1:
        return {}
    given = dict(enumerate(context.details().file_names))
    return {index: given.get(index) or f"Document {index + 1}" for index in range(len(task.inputs))}
