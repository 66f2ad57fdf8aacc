"""A backup's folder: `objects/`, `home/`, a list of their digests, `keys/`, and last of all `backup.json`."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import AwareDatetime

from paperseal.core.record import Digest, Record, digest
from paperseal.errors import UserError
from paperseal.evidence.keys import SERVICE_ROLES
from paperseal.hashing import file_sha256
from paperseal.infra.runtime.config_files import read_file
from paperseal.infra.runtime.settings import Settings

SUMMARY, INVENTORY = "backup.json", "inventory.jsonl"
AT_ONCE = 8
T = TypeVar("T")
R = TypeVar("R")


class Summary(Record):
    # Format 1 has content in the clear, and no keys/.
    format: Literal[1, 2] = 2
    deployment: str
    taken: AwareDatetime
    partitions: int
    events: dict[str, int]
    objects: int
    inventory_sha256: Digest


class Item(NamedTuple):
    kind: Literal["home", "objects"]
    name: str
    sha256: str = ""
    # The store's tag for the object as it was copied, by which the next backup knows that it has not changed.
    version: str = ""

    def path(self, folder: Path) -> Path:
        """An object's file is named by its key's digest: a key may be too long for a file, or begin another key."""
        hashed = digest(self.name.encode())
        return folder / self.kind / (self.name if self.kind == "home" else f"{hashed[:2]}/{hashed}")


def in_parallel(work: Callable[[T], R], values: Iterable[T]) -> Iterator[R]:
    """In order, and without holding more than a thousand values at once."""
    rest = iter(values)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        while some := list(islice(rest, 1000)):
            yield from pool.map(work, some)


def home_files(settings: Settings) -> dict[str, Path]:
    """By their names in a backup."""
    files = {
        "policy.toml": settings.policy_file,
        "trust.json": settings.trust_file,
        "tokens.json": settings.tokens_file,
        "witnesses.toml": settings.witnesses_file,
    }
    return files | {f"keys/{role}.pem": settings.key_file(role) for role in SERVICE_ROLES}


def write_item(folder: Path, item: Item, chunks: Iterable[bytes]) -> Item:
    """Returns the item with its digest."""
    path, hasher = item.path(folder), hashlib.sha256()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        for chunk in chunks:
            hasher.update(chunk)
            file.write(chunk)
    return item._replace(sha256=hasher.hexdigest())


def items(folder: Path) -> Iterator[Item]:
    with (folder / INVENTORY).open() as lines:
        yield from (Item(*json.loads(line)) for line in lines)


def verify_backup(folder: Path) -> Summary:
    """This finds damage, not forgery. The signatures in the evidence, and the digests that it holds, find that."""
    if not (folder / SUMMARY).exists():
        raise UserError(f"{folder} has no {SUMMARY}, so it is not a finished backup.")
    summary = read_file(folder / SUMMARY, Summary.model_validate_json)
    require_intact(folder / INVENTORY, summary.inventory_sha256)
    for item in items(folder):
        require_intact(item.path(folder), item.sha256)
    return summary


def require_intact(path: Path, sha256: str) -> None:
    if not path.is_file() or file_sha256(path) != sha256:
        raise UserError(f"The backup is damaged: {path} is missing or changed.")
