"""More stand-ins, for the start of a local deployment. They are switched as those in `standins.py` are."""

import os
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent


def stalled_projector():
    from paperseal.apps.projector.fold import ViewUpdate

    add_record = ViewUpdate.add_record

    def stalling(*arguments, **keywords):
        while (HERE / "stalled_projector").exists():
            time.sleep(0.05)
        return add_record(*arguments, **keywords)

    ViewUpdate.add_record = stalling


def disk_that_fills():
    statvfs, full = os.statvfs, os.statvfs_result((4096, 4096, 1000, 0, 0, 1000, 10, 10, 0, 255))
    os.statvfs = lambda path: full if (HERE / "no_free_space").exists() else statvfs(path)


if sys.orig_argv[-1] == "up":
    disk_that_fills()
elif "forkserver" in sys.orig_argv[-1]:
    stalled_projector()
