"""What keeps a local deployment from its work, in words for whoever is at the terminal."""

import os
from pathlib import Path
from typing import Any

from paperseal.errors import UserError
from paperseal.infra.runtime.config_files import Watched, own_witnesses, read_tokens, read_trust, watch_policy
from paperseal.infra.runtime.home import Home
from paperseal.infra.runtime.settings import Settings

# With less than this, the broker and the database fail at their next few writes.
FULL_BELOW_MB = 20


class Troubles:
    def __init__(self, settings: Settings) -> None:
        """Raises UserError for a mistake that is already in one of the operator's files."""
        self._home = Home(settings.home)
        self._files: list[Watched[Any]] = [
            watch_policy(settings.policy_file, settings.state_dir),
            Watched(settings.trust_file, read_trust),
            Watched(settings.tokens_file, read_tokens),
            Watched(settings.witnesses_file, own_witnesses),
        ]
        # A service rides it out. A person who starts the deployment expects the file as it stands to apply.
        if mistake := self._files[0].mistake():
            raise UserError(mistake)

    def __call__(self) -> list[str]:
        mistakes = filter(None, (file.mistake() for file in self._files))
        found = [f"{each.rstrip('.')}. Until it is mended, its last good version applies." for each in mistakes]
        return [*found, *waiting_services(self._home.run), *filter(None, [full_disk(self._home.root)])]


def waiting_services(run_dir: Path) -> list[str]:
    files = sorted(run_dir.glob("*.waiting"))
    return [f"{file.name.partition('.')[0]} has stopped working: {file.read_text()}" for file in files]


def full_disk(folder: Path) -> str | None:
    disk = os.statvfs(folder)
    out_of_inodes = disk.f_files and not disk.f_favail
    if disk.f_bavail * disk.f_frsize < FULL_BELOW_MB * 10**6 or out_of_inodes:
        return f"The disk that holds {folder} is full. Free some space, but delete nothing in that folder."
    return None
