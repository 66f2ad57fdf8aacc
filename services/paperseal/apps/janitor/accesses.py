"""Binds a tenant's access log into its transparency log, a batch at a time."""

from collections.abc import Callable

from sqlalchemy import Engine

from paperseal.core.lifecycle.events import AccessesLogged
from paperseal.infra.storage.access_log import MOST_IN_A_BATCH, AccessLog
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.views import queries


class AccessBinder:
    def __init__(self, objects: ObjectStore, views: Engine, tenant: str) -> None:
        self._log, self._views, self._tenant = AccessLog(objects, tenant), views, tenant
        self._signed: int | None = None
        self.waiting: AccessesLogged | None = None

    def step(self, send: Callable[[AccessesLogged, int], None], *, begin: bool) -> None:
        """Follows up the batch that waits for its signature, and with `begin` starts one if none does.

        The ledger takes a batch only with the true count of those before it, so sending one again does no harm.
        """
        with self._views.connect() as db:
            last = queries.last_access_batch(db, self._tenant)
        signed = last.event.job_seq + 1 if last else 0
        if signed != self._signed:
            if last and isinstance(last.event.body, AccessesLogged):
                self._log.remove_loose(last.event.body)
                begin |= last.event.body.entries == MOST_IN_A_BATCH
            self._signed, self.waiting = signed, None
        if begin:
            self.waiting = self.waiting or self._log.gather()
            if self.waiting:
                send(self.waiting, signed)
