"""Two loops: one follows the views into the index, and one draws the pages that the api asks for."""

import time

import structlog
from sqlalchemy.exc import DBAPIError

from paperseal.apps.search.drawing import Drawer
from paperseal.apps.search.follower import Follower
from paperseal.core.reasons import Failure
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.search.index import Index, Position
from paperseal.infra.search.writing import create_tables, scrub, writing
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.views import queries
from paperseal.infra.views.database import connect, wait_until_made

POLL_S, RETRY_S = 0.4, 2
# Nothing is indexed while a shelf is scrubbed, so scrubbing gets at most this share of the time.
SCRUBBING_SHARE = 0.05


def serve(service: ServiceContext) -> None:
    store = ContentStore(service.settings)
    indexer = Indexer(service, store)
    drawer = service.spawn(Drawer(service, store).run)
    service.health.ready()
    wait_until_made(indexer.views, service.stopping)
    pause_s = 0.0
    while not service.stopping.wait(pause_s):
        service.health.progress("index", next_within_s=900)
        try:
            pause_s = indexer.take_round()
        except DBAPIError:
            structlog.get_logger().exception("indexing_put_off")
            pause_s = RETRY_S
    indexer.finish()
    drawer.join(5)


class Indexer:
    def __init__(self, service: ServiceContext, store: ContentStore) -> None:
        self._service, self._store = service, store
        self.views, self._index = connect(service.settings.database_url), Index(service.settings.database_url)
        self._has_tables = False
        self._checked: set[str] = set()
        self._next_scrub = 0.0
        self._in_step_at = time.monotonic()
        metrics.index_lag.set_function(lambda: time.monotonic() - self._in_step_at)

    def take_round(self) -> float:
        """Gives each tenant a turn, and returns how long to pause."""
        if not self._has_tables:
            create_tables(self._index)
            self._has_tables = True
        with self.views.connect() as db:
            sizes = queries.log_sizes(db)
        positions, pauses = self._index.positions(), [POLL_S]
        for tenant, size in sizes.items():
            if not self._service.policy().of(tenant).search:
                self._forget(tenant, positions)
            elif size != positions.get(tenant, Position()).size or tenant not in self._checked:
                pauses.append(self._follow(tenant, size))
        if set(pauses) == {POLL_S}:
            self._in_step_at = time.monotonic()
        if (started := time.monotonic()) >= self._next_scrub:
            scrub(self._index)
            self._next_scrub = started + max(RETRY_S, (time.monotonic() - started) / SCRUBBING_SHARE)
        return 0 if 0 in pauses else max(pauses)

    def finish(self) -> None:
        """A deployment that was started for one `paperseal erase` stops as soon as the event is recorded."""
        try:
            for tenant in self._index.positions():
                self._follower(tenant).remove_ahead()
            while self._has_tables and scrub(self._index):
                pass
        except DBAPIError:
            structlog.get_logger().exception("indexing_put_off")

    def _follow(self, tenant: str, size: int) -> float:
        """One tenant's fault stops no other."""
        try:
            left = self._follower(tenant).take_turn(size)
        except Failure as failure:
            structlog.get_logger().warning("indexing_put_off", tenant=tenant, reason=failure.reason)
            self._follower(tenant).remove_ahead()
            return 2 * POLL_S
        self._checked.add(tenant)
        return 0 if left else POLL_S

    def _forget(self, tenant: str, positions: dict[str, Position]) -> None:
        if tenant in positions:
            with writing(self._index) as change:
                change.forget(tenant)

    def _follower(self, tenant: str) -> Follower:
        return Follower(self._index, self.views, self._store, tenant)
