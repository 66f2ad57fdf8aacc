"""Each tenant's register of forms, their definitions, and the files of their blanks."""

import json
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

from paperseal.core.forms.definition import FormDefinition
from paperseal.core.forms.register import Register
from paperseal.core.reasons import Failure, Reason
from paperseal.core.record import digest
from paperseal.infra.storage import cipher
from paperseal.infra.storage.content import ContentStore

# In the order in which a backup copies them: whatever an object names was stored before it, in a later folder.
FOLDERS = _REVISIONS, _RECORDS, _BLANKS = "forms/revisions", "forms/records", "forms/blanks"
_KEY = "forms"
# The files of a blank, besides its pictures and its template.
ORIGINAL, FOUND = "original", "found"


def picture_name(page: int) -> str:
    return f"picture-{page}"


def template_name(sha256: str) -> str:
    return f"template-{sha256}"


class FormStore:
    """Keep one for the life of a process. A job then costs one look at the store, however many forms there are."""

    def __init__(self, store: ContentStore) -> None:
        self._objects, self._keyring = store.objects, store.keyring
        self._latest: dict[str, Register] = {}
        self.definition = lru_cache(64)(self._definition)
        self.versions_in_force = lru_cache(64)(self._versions_in_force)

    def register(self, tenant: str) -> Register:
        if (latest := self._latest.get(tenant)) is None:
            numbers = (int(each.key.rpartition("/")[2]) for each in self._objects.list(f"{_REVISIONS}/{tenant}"))
            latest = self._revision(tenant, max(numbers, default=0))
        while later := self._objects.get_if_present(_revision_key(tenant, latest.revision + 1)):
            latest = Register.model_validate_json(later)
        self._latest[tenant] = latest
        return latest

    def registers_since(self, tenant: str, time_ms: int) -> Iterator[Register]:
        """Newest first, down to the one that was in force at that time."""
        yield (register := self.register(tenant))
        while register.revision and register.since_ms > time_ms:
            yield (register := self._revision(tenant, register.revision - 1))

    def register_at(self, tenant: str, time_ms: int) -> Register:
        *_, then = self.registers_since(tenant, time_ms)
        return then

    def change(self, tenant: str, changed: Callable[[Register], Register]) -> tuple[Register, Register]:
        """The register before and after. Of two changes at once, the later is made again on top of the earlier."""
        while True:
            if (after := changed(before := self.register(tenant))) is before:
                return before, after
            self._put_record(tenant, after.in_force())
            data = after.model_dump_json().encode()
            if self._objects.put_if_absent(_revision_key(tenant, after.revision), data) == data:
                return before, after

    def put_definition(self, tenant: str, form: FormDefinition) -> None:
        self._put_record(tenant, form.stored())

    def stored_definition(self, tenant: str, name: str, version: str) -> bytes | None:
        """The very bytes whose digest the version is."""
        data = self._objects.get_if_present(f"{_RECORDS}/{tenant}/{version}")
        return data if data and json.loads(data).get("name") == name else None

    def put_blank_file(self, tenant: str, blank_sha256: str, name: str, data: bytes) -> None:
        """Encrypted, since someone may give a filled copy for a blank."""
        place = f"{_BLANKS}/{tenant}/{blank_sha256}/{name}"
        self._objects.put_chunks(place, cipher.encrypted([data], self._keyring.obtain(_KEY), place))

    def blank_file(self, tenant: str, blank_sha256: str, name: str) -> bytes | None:
        place = f"{_BLANKS}/{tenant}/{blank_sha256}/{name}"
        if (stored := self._objects.open(place)) is None:
            return None
        return b"".join(cipher.decrypted(stored, self._keyring.obtain(_KEY), place))

    def template(self, tenant: str, form: FormDefinition) -> bytes:
        data = self.blank_file(tenant, form.blank_sha256, template_name(form.template_sha256))
        if data is None or digest(data) != form.template_sha256:
            raise Failure(Reason.STORAGE_FAULT)
        return data

    def blanks_stored_before(self, tenant: str, time_ms: int) -> set[str]:
        listed = [(each.key.split("/")[-2], each.modified_ms) for each in self._objects.list(f"{_BLANKS}/{tenant}")]
        return {blank for blank, _ in listed} - {blank for blank, stored_ms in listed if stored_ms >= time_ms}

    def remove_blanks(self, tenant: str, blanks: Collection[str]) -> None:
        for folder in (f"{_BLANKS}/{tenant}/{blank}" for blank in blanks):
            for each in list(self._objects.list(folder)):
                self._objects.delete(each.key)
            self._objects.tidy(folder, older_than_ms=2**62)

    def _versions_in_force(self, tenant: str, register_sha256: str) -> tuple[str, ...]:
        return tuple(json.loads(self._record(tenant, register_sha256)).values())

    def _definition(self, tenant: str, version: str) -> FormDefinition:
        return FormDefinition.model_validate_json(self._record(tenant, version))

    def _revision(self, tenant: str, number: int) -> Register:
        return Register.model_validate_json(self._objects.get(_revision_key(tenant, number))) if number else Register()

    def _record(self, tenant: str, sha256: str) -> bytes:
        data = self._objects.get_if_present(f"{_RECORDS}/{tenant}/{sha256}")
        if data is None or digest(data) != sha256:
            raise Failure(Reason.STORAGE_FAULT)
        return data

    def _put_record(self, tenant: str, data: bytes) -> None:
        self._objects.put(f"{_RECORDS}/{tenant}/{digest(data)}", data)


def _revision_key(tenant: str, number: int) -> str:
    return f"{_REVISIONS}/{tenant}/{number:09}"
