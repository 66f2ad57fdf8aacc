"""What an audit of the topic takes from the object store. It believes none of it without a signature."""

from collections.abc import Iterator
from typing import Self

from paperseal.core.lifecycle.events import AccessesLogged
from paperseal.core.reasons import Failure
from paperseal.errors import UserError
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.access_log import AccessLog
from paperseal.infra.storage.archive import Archive
from paperseal.infra.storage.cosigned import cosigned
from paperseal.infra.storage.objects import ObjectStore


class StoredEvidence:
    def __init__(self, objects: ObjectStore) -> None:
        self._objects = objects
        self._tenants = Archive(objects).tenants()

    @classmethod
    def within_reach(cls, settings: Settings) -> Self | None:
        """None for an auditor who has a login to Kafka alone."""
        if "store_url" not in settings.model_fields_set and not (settings.home / "objects").is_dir():
            return None
        try:
            return cls(ObjectStore(settings.store_url))
        except Failure:
            return None

    def has_batch(self, tenant: str, batch: AccessesLogged) -> bool:
        try:
            return AccessLog(self._objects, tenant).read_if_whole(batch) is not None
        except Failure:
            raise UserError("The access log cannot be read from the store. Run `paperseal doctor`.") from None

    def cosigned(self) -> Iterator[str]:
        for tenant in self._tenants:
            yield from cosigned(self._objects, tenant)
