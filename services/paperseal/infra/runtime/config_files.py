"""The operator's files. A running service picks up a change, and keeps the last good version if one is broken."""

import json
import threading
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

import structlog
from pydantic import ValidationError

from paperseal.core.access import Tokens
from paperseal.core.policy import Policy
from paperseal.errors import UserError
from paperseal.evidence.keys import Signer, Trust
from paperseal.evidence.witnesses import Witnesses
from paperseal.infra.runtime.home import write_atomically

T = TypeVar("T")


def read_policy(path: Path) -> Policy:
    return read_file(path, _parse_policy)


def watch_policy(path: Path, state_dir: Path) -> "Watched[Policy]":
    """A copy of each good version is kept, so that a mistake is ridden out across a restart too."""
    copy = state_dir / "last-good-policy.toml"

    def parse_and_keep(data: bytes) -> Policy:
        policy = _parse_policy(data)
        with suppress(OSError):
            if not copy.exists() or copy.read_bytes() != data:
                write_atomically(copy, data)
        return policy

    return Watched(path, lambda file: read_file(file, parse_and_keep), last_good=lambda: read_policy(copy))


def _parse_policy(data: bytes) -> Policy:
    return Policy.model_validate(parse_toml(data))


def read_trust(path: Path) -> Trust:
    return read_file(path, lambda data: Trust.model_validate(json.loads(data)))


def read_witnesses(path: Path) -> Witnesses:
    """Auditors write theirs in PowerShell too, which saves UTF-16."""
    return read_file(
        path, lambda data: Witnesses.model_validate(tomllib.loads(data.decode(json.detect_encoding(data))))
    )


def own_witnesses(path: Path) -> Witnesses:
    """The operator's list, which need not exist."""
    listed = read_witnesses(path) if path.exists() else Witnesses()
    if unreachable := [each.note_key.name for each in listed.witness if not each.url]:
        raise UserError(f"{path} is not valid: the witness {unreachable[0]} has no url.")
    return listed


def read_tokens(path: Path) -> Tokens:
    return read_file(path, lambda data: Tokens.model_validate(json.loads(data)))


def read_key(path: Path) -> Signer:
    return read_file(path, Signer.from_pem)


def parse_toml(data: bytes) -> dict[str, Any]:
    return tomllib.loads(data.decode("utf-8-sig"))


def read_file(path: Path, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        raise UserError(f"{path} is not valid: {describe(error)}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise UserError(f"{path} is not valid: {error}") from None


def describe(error: ValidationError) -> str:
    def one(place: tuple[int | str, ...], message: str) -> str:
        return ": ".join(filter(None, [".".join(map(str, place)), message.removeprefix("Value error, ")]))

    return "; ".join(one(problem["loc"], problem["msg"]) for problem in error.errors()[:5])


class Watched(Generic[T]):
    def __init__(self, path: Path, read: Callable[[Path], T], *, last_good: Callable[[], T] | None = None) -> None:
        """Raises UserError if the file has a mistake, and `last_good` has nothing to give in its place."""
        self._path, self._read, self._last_good = path, read, last_good
        self._lock = threading.Lock()
        self._mistake: str | None = None
        self._version = self._current_version()
        if (value := self._load()) is None:
            raise UserError(self._mistake)
        self._value: T = value

    def __call__(self) -> T:
        if self._current_version() != self._version:
            with self._lock:
                version = self._current_version()
                if (value := self._load()) is not None:
                    self._value = value
                self._version = version
        return self._value

    def mistake(self) -> str | None:
        """What is wrong with the file as it now stands."""
        self()
        return self._mistake

    def _load(self) -> T | None:
        try:
            value, self._mistake = self._read(self._path), None
        except UserError as error:
            self._mistake = str(error)
        else:
            return value
        # Only a service keeps a log.
        if structlog.is_configured():
            structlog.get_logger().error("file_not_reloaded", problem=self._mistake)
        # It comes before what is in memory, since another service may have seen a later good version.
        with suppress(UserError):
            return self._last_good() if self._last_good else None
        return None

    def _current_version(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
