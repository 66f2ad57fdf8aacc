"""What validation draws for a reviewer when its time runs short."""

import time
from types import SimpleNamespace

from paperseal.apps.validation import previews
from paperseal.core.lifecycle.tasks import ReadPage
from paperseal.core.pages import Page
from paperseal.core.plan import Run
from paperseal.core.policy import TenantPolicy
from paperseal.core.record import digest
from paperseal.core.review.draft import Previews
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.scratch import JobFolder
from paperseal.infra.worker.sandbox import Sandbox
from paperseal.infra.worker.task_context import TaskContext
from paperseal.tools.local.setup import set_up
from tests.harness import digital_pdf


def test_late_in_the_task_only_doubtful_pages_are_drawn_and_then_none(tmp_path, monkeypatch):
    data = digital_pdf(tmp_path / "a.pdf", *"abcd").read_bytes()
    request = SimpleNamespace(sizes_bytes=[len(data)])
    task = SimpleNamespace(
        tenant="t", job="0" * 32, inputs=[digest(data)], documents=(), request=request, policy=TenantPolicy()
    )
    start = time.monotonic()
    set_up(settings := Settings(home_folder=tmp_path / "home"))
    content = ContentStore(settings).of(task.tenant, task.job)
    context = TaskContext(task, content, JobFolder(tmp_path), deadline=start + 1000)
    context.store("originals", data)
    clock = SimpleNamespace(elapsed=0, monotonic=lambda: start + clock.elapsed)
    monkeypatch.setattr(previews, "time", clock)
    facts = {"blank": False, "separator": False, "unread": False, "engine": None}
    page = Page(width=595, height=842, turn=0, words=(), confidence=50, **facts)

    def pages():
        for index, clock.elapsed in enumerate([500, 700, 700, 900]):
            yield ReadPage(input=0, index=index, page=page)

    doubt = SimpleNamespace(doubtful=(Run(input=0, first=2, count=2),), field_checks={}, concerns=())
    sandbox = Sandbox("paperseal.apps.validation.child", Settings(home_folder=tmp_path))
    try:
        listing = previews.store_previews(context, sandbox, pages(), doubt)
    finally:
        sandbox.close()
    found = Previews.model_validate_json(context.load("results", listing)).pages
    drawn = [(each.doubtful, each.picture_sha256 is not None) for each in found]
    assert drawn == [(False, True), (False, False), (True, True), (True, False)]
    assert context.load("pictures", found[2].picture_sha256).startswith(b"\xff\xd8")
