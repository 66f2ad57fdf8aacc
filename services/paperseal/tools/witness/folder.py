"""A witness's folder: its key, the deployments that it trusts, each log's last checkpoint, and what it refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from paperseal.core.record import digest
from paperseal.errors import UserError
from paperseal.evidence.keys import Signer, Trust
from paperseal.evidence.notes import TIMESTAMPED, NoteKey
from paperseal.infra.runtime.config_files import read_file, read_key, read_trust
from paperseal.infra.runtime.home import flush_to_disk, write_atomically

# Each log keeps the first so many, so that nobody can fill the disk with refusals.
_MOST_REFUSALS = 20


@dataclass(frozen=True)
class WitnessFolder:
    root: Path

    def create(self, name: str) -> None:
        if not re.fullmatch(r"[!-*,-~]{1,200}", name):
            raise UserError("A witness's name is ASCII with no space and no +, such as district.example/witness.")
        if self._key_file.exists():
            raise UserError(f"{self.root} is a witness already. A new key would make it forget what it has seen.")
        write_atomically(self.root / "name", name.encode())
        write_atomically(self._key_file, Signer().to_pem())

    @cached_property
    def signer(self) -> Signer:
        if not self._key_file.exists():
            raise UserError(f"{self.root} is not a witness's folder. Make one with `paperseal witness init`.")
        return read_key(self._key_file)

    @cached_property
    def key(self) -> NoteKey:
        public_bytes = self.signer.public_bytes
        return NoteKey(read_file(self.root / "name", bytes.decode).strip(), TIMESTAMPED, public_bytes)

    def add_trust(self, trust: Trust) -> None:
        """It takes the place of the deployment's earlier one. What was cosigned stays."""
        self._write(self._trust_file(trust.deployment), trust.model_dump_json(indent=2, exclude_none=True))

    def trust_for(self, origin: str) -> Trust | None:
        file = self._trust_file(origin.rpartition("/")[0])
        return read_trust(file) if file.exists() else None

    def latest(self, origin: str) -> str | None:
        file = self._log(origin) / "checkpoint"
        return file.read_bytes().decode() if file.exists() else None

    def keep(self, origin: str, note: str) -> None:
        self._write(self._log(origin) / "checkpoint", note)

    def keep_refused(self, origin: str, held: str, offered: str, request: bytes) -> None:
        folder = self._log(origin) / "refused" / digest(offered.partition("\n\n")[0].encode())[:16]
        if not (folder / "offered.checkpoint").exists() and len(self.refusals(origin)) < _MOST_REFUSALS:
            self._write(folder / "request", request.decode())
            self._write(folder / "cosigned.checkpoint", held)
            self._write(folder / "offered.checkpoint", offered)

    def refusals(self, origin: str) -> list[Path]:
        return sorted(each.parent for each in self._log(origin).glob("refused/*/offered.checkpoint"))

    def checkpoints(self) -> Iterator[Path]:
        yield from sorted(self.root.glob("logs/*/checkpoint"))

    @property
    def _key_file(self) -> Path:
        return self.root / "key.pem"

    def _trust_file(self, deployment: str) -> Path:
        return self.root / "trust" / f"{_file_name(deployment)}.json"

    def _log(self, origin: str) -> Path:
        return self.root / "logs" / _file_name(origin)

    def _write(self, path: Path, text: str) -> None:
        """New folders on the way are flushed too: a witness that forgets a log would cosign any history for it."""
        write_atomically(path, text.encode())
        for parent in path.relative_to(self.root).parents:
            flush_to_disk(self.root / parent)


def _file_name(name: str) -> str:
    return f"{quote(name.replace('/', '_'), safe='')[:100]}-{digest(name.encode())[:16]}"
