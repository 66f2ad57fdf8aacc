"""A worker's copies of the forms that its jobs are read against: one file for each register, for all its slots."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from paperseal.documents.form_shelf import write_shelf
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.storage.forms import FormStore
from paperseal.infra.storage.scratch import child_folder

_SWEEP_EVERY_S = 10


@dataclass
class _Kept:
    path: Path
    writing: threading.Lock = field(default_factory=threading.Lock)
    tasks: int = 0
    # On the monotonic clock.
    last_used: float = 0


class Shelves:
    def __init__(self, settings: Settings, forms: FormStore) -> None:
        self._settings, self._forms = settings, forms
        self._held = ExitStack()
        self._kept: dict[str, _Kept] = {}
        self._guard = threading.Lock()

    @contextmanager
    def of(self, tenant: str, register_sha256: str | None) -> Iterator[Path | None]:
        if register_sha256 is None:
            yield None
            return
        with self._guard:
            kept = self._kept.setdefault(register_sha256, _Kept(self._folder / register_sha256))
            kept.tasks += 1
        try:
            with kept.writing:
                if not kept.path.exists():
                    self._write(tenant, register_sha256, kept.path)
            yield kept.path
        finally:
            with self._guard:
                kept.tasks, kept.last_used = kept.tasks - 1, time.monotonic()

    def keep_swept(self, stopping: threading.Event) -> None:
        while not stopping.wait(_SWEEP_EVERY_S):
            with self._guard:
                for name, kept in list(self._kept.items()):
                    if not kept.tasks and time.monotonic() - kept.last_used > self._settings.scratch_expiry_s:
                        self._kept.pop(name).path.unlink(missing_ok=True)

    def close(self) -> None:
        self._held.close()

    @cached_property
    def _folder(self) -> Path:
        return self._held.enter_context(child_folder(self._settings.scratch_dir))

    def _write(self, tenant: str, register_sha256: str, path: Path) -> None:
        versions = self._forms.versions_in_force(tenant, register_sha256)
        forms = ((version, self._forms.definition(tenant, version)) for version in versions)
        partial = path.with_suffix(".partial")
        try:
            write_shelf(partial, ((version, form, self._forms.template(tenant, form)) for version, form in forms))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
