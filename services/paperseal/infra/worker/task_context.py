"""One task in hand, with the job's stored content and its scratch folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from paperseal.core.lifecycle.events import TaskResult
from paperseal.core.lifecycle.tasks import Task
from paperseal.core.reasons import Failure, Reason
from paperseal.core.submission import Details
from paperseal.infra.storage.content import JobContent, Kind
from paperseal.infra.storage.scratch import JobFolder
from paperseal.infra.worker.sandbox import Sandbox

T = TypeVar("T")


@dataclass(frozen=True)
class TaskContext:
    task: Task
    content: JobContent
    folder: JobFolder
    # On the monotonic clock.
    deadline: float
    # Raises a Failure once the task is no longer wanted. Whatever takes long calls it often.
    go_on: Callable[[], None] = lambda: None
    # The content of the job from which this one is made.
    parent: JobContent | None = None

    def input_path(self, index: int) -> Path:
        """The file that has an input's pages: the input itself, or its layout."""
        layout = self.task.documents[index].layout if self.task.documents else None
        return self._original(layout.sha256, layout.size_bytes) if layout else self.original_path(index)

    def original_path(self, index: int) -> Path:
        """An input as it came."""
        return self._original(self.task.inputs[index], self.task.request.sizes_bytes[index])

    def _original(self, sha256: str, size: int) -> Path:
        with own_objects():
            chunks = self.content.chunks("originals", sha256, size=size)
            return self.folder.download(sha256, self.while_wanted(chunks))

    def load(self, kind: Kind, sha256: str) -> bytes:
        self.go_on()
        with own_objects():
            return self.content.get(kind, sha256)

    def details(self) -> Details:
        if (name := self.task.request.details_sha256) is None:
            return Details()
        with own_objects():
            return Details.model_validate_json(self.content.get_named("originals", name))

    def store(self, kind: Kind, data: bytes | Path) -> str:
        self.go_on()
        return self.content.put(kind, data)

    def in_child(self, sandbox: Sandbox, returns: type[T], **arguments: Any) -> T:
        return sandbox.call(arguments, returns, deadline=self.deadline, go_on=self.go_on)

    def while_wanted(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.go_on()
            yield chunk


class Handler(Protocol):
    """A stage's work. It is given one task at a time."""

    def warm(self) -> None: ...

    def run(self, context: TaskContext) -> TaskResult: ...

    def close(self) -> None: ...


@contextmanager
def own_objects() -> Iterator[None]:
    """What we stored ourselves was once whole. If it is not now, the fault is the store's and not the caller's."""
    try:
        yield
    except Failure as failure:
        if failure.reason in (Reason.OBJECT_MISSING, Reason.CHECKSUM_MISMATCH):
            raise Failure(Reason.STORAGE_FAULT) from None
        raise
