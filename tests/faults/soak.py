"""A round of jobs and faults on a deployment with its own broker, and then the checker."""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from paperseal.infra.runtime.config_files import read_witnesses
from paperseal.infra.storage.cosigned import cosigned
from tests.checker import check
from tests.faults.faults import FAULTS
from tests.faults.rig import Rig
from tests.faults.traffic import Traffic
from tests.harness import eventually
from tests.witnesses import OwnWitness, write_list

# Without a limit the faults would be over while most of the jobs were still waiting.
MOST_OPEN = 40


def play_round(folder, *, jobs, faults, seed):
    """Every fault comes once before any comes again. Returns the number of jobs, and what is wrong."""
    chance = random.Random(seed)
    order = [name for _ in range(faults // len(FAULTS) + 1) for name in chance.sample(sorted(FAULTS), len(FAULTS))]
    rig = Rig(folder / "home", partitions=2, access_log_interval_s=5)
    rig.witness = OwnWitness(folder / "witness", "witness.example", rig.settings.trust_file).start()
    listed = read_witnesses(write_list(rig.settings.witnesses_file, rig.witness))
    try:
        traffic = Traffic(rig.start(), folder, seed, every_kind=True)
        for number, name in enumerate(order[:faults], 1):
            print(f"{time.strftime('%X')} fault {number} of {faults}: {name}", flush=True)
            traffic.wait_until_open(MOST_OPEN)
            traffic.send(max(2, jobs * number // faults - traffic.sent))
            time.sleep(chance.uniform(0.1, 1.5))
            FAULTS[name](rig, traffic)
        wrong = [*traffic.settle(), *traffic.search_faults()]
        eventually(lambda: all(cosigned(rig.objects, tenant, sizes=range(1, 2**62)) for tenant in traffic.tenants))
        if (shown := rig.witness.cli("show")).returncode:
            wrong.append(f"the witness refused a checkpoint: {shown.stdout}")
        return len(traffic.told), wrong + check(rig.settings, traffic.told, listed)
    finally:
        rig.stop()
        rig.witness.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the deployment and its logs")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        count, found = play_round(
            chosen.keep or Path(scratch), jobs=chosen.jobs, faults=chosen.faults, seed=chosen.seed
        )
    print(*found, f"{count} jobs, {chosen.faults} faults: {'FAILED' if found else 'the checker passed'}", sep="\n")
    sys.exit(bool(found))
