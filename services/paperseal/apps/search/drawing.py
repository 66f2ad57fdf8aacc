"""Draws a published page when someone opens it. Most never are, so publication draws none."""

import time
from contextlib import suppress
from functools import partial
from types import NoneType

import structlog
from sqlalchemy.exc import DBAPIError

from paperseal.core.outputs import Form
from paperseal.core.reasons import Failure, Reason
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.search.pictures import PagePicture
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.keyring import ContentErased
from paperseal.infra.storage.scratch import Scratch
from paperseal.infra.views import queries
from paperseal.infra.views.database import connect
from paperseal.infra.worker.hatch import Wanted
from paperseal.infra.worker.sandbox import Sandbox

POLL_S = 0.4
# The child, and the decrypted PDFs, are kept this long for the next page.
IDLE_S = 60
DEADLINE_S = 60
_MOST_PICTURE_BYTES = 16 << 20


class Drawer:
    def __init__(self, service: ServiceContext, store: ContentStore) -> None:
        self._service, self._store = service, store
        self._views = connect(service.settings.database_url)
        self._sandbox = Sandbox("paperseal.apps.search.child", service.settings)
        self._scratch: Scratch | None = None
        self._last_drawn = 0.0

    def run(self) -> None:
        while not self._service.stopping.wait(POLL_S):
            try:
                self._draw_requested()
            except (Failure, DBAPIError):
                structlog.get_logger().exception("drawing_put_off")
                self._service.stopping.wait(5)
        self._rest()

    def _draw_requested(self) -> None:
        for picture in PagePicture.requested(self._store.objects):
            # First, so that a page that cannot be drawn is not tried for ever. Whoever still wants it asks again.
            picture.withdraw(self._store.objects)
            with suppress(ContentErased):
                if picture.get(self._store) is None:
                    self._draw(picture)
        if self._scratch:
            self._scratch.sweep()
            if time.monotonic() - self._last_drawn > IDLE_S:
                self._rest()

    def _draw(self, picture: PagePicture) -> None:
        with self._views.connect() as db:
            job = queries.job(db, picture.tenant, picture.job)
        files = job.outputs.get(picture.output - 1, ()) if job else ()
        if (pdf := next((each for each in files if each.form is Form.PDF), None)) is None:
            return
        content, self._last_drawn = self._store.of(picture.tenant, picture.job), time.monotonic()
        self._scratch = self._scratch or Scratch(self._service.settings.scratch_dir, expiry_s=IDLE_S)
        with self._scratch.folder(picture.job, keep=True, is_erased=partial(content.is_gone, "outputs")) as folder:
            path, jpeg = folder.download(pdf.sha256, content.chunks("outputs", pdf.sha256)), folder.new_path()
            request = {"path": path, "index": picture.page - 1, "picture": Wanted(jpeg, _MOST_PICTURE_BYTES)}
            try:
                self._sandbox.call(request, NoneType, deadline=time.monotonic() + DEADLINE_S)
                drawn = jpeg.read_bytes()
            except Failure as failure:
                if failure.reason.retryable and failure.reason not in (Reason.TIMEOUT, Reason.OUT_OF_MEMORY):
                    raise
                drawn = b""
            finally:
                jpeg.unlink(missing_ok=True)
        picture.put(self._store, drawn)

    def _rest(self) -> None:
        self._sandbox.close()
        if self._scratch:
            self._scratch.clear_idle()
        self._scratch = None
