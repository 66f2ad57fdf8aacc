"""Pictures of published pages. The api parses no document, so it asks the search service, through the store."""

from typing import NamedTuple, Self

from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.layout import DRAWINGS
from paperseal.infra.storage.objects import ObjectStore


class PagePicture(NamedTuple):
    tenant: str
    job: str
    # Both count from 1.
    output: int
    page: int

    @classmethod
    def requested(cls, objects: ObjectStore) -> list[Self]:
        names = (each.key.rpartition("/")[2].split(".") for each in objects.list(DRAWINGS))
        return [cls(tenant, job, int(output), int(page)) for tenant, job, output, page in names]

    def request(self, objects: ObjectStore) -> None:
        objects.put(self._request_key, b"")

    def withdraw(self, objects: ObjectStore) -> None:
        objects.delete(self._request_key)

    def get(self, store: ContentStore) -> bytes | None:
        """None until it is drawn. Empty if it cannot be."""
        return store.of(self.tenant, self.job).get_if_present("outputs", self._name)

    def put(self, store: ContentStore, jpeg: bytes) -> None:
        """It shows what the output does, so it has the same key and goes with it."""
        store.of(self.tenant, self.job).put_named("outputs", self._name, jpeg)

    @property
    def _name(self) -> str:
        return f"picture.{self.output}.{self.page}"

    @property
    def _request_key(self) -> str:
        return f"{DRAWINGS}/{'.'.join(map(str, self))}"
