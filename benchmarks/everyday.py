"""One page from a stopped and from a running system, idling, and jobs that need no OCR: beside the release, in turn."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from statistics import median

from benchmarks.running import cpu_seconds, models_folder, processes
from tests.harness import clean_environment, digital_pdf

IDLE_S, DIGITAL_JOBS = 15, 200


class Installation:
    """It is used only through its command line, so that any release can be."""

    def __init__(self, python, home, models):
        self._command, self._out = [python, "-P", "-m", "paperseal"], home.with_suffix(".out")
        self._environment = clean_environment() | {"PAPERSEAL_HOME": str(home), "PAPERSEAL_MODELS": str(models)}
        self.parent = None

    def process(self, *files):
        """Returns the seconds that it took."""
        started = time.perf_counter()
        command = [*self._command, "process", *files, "--no-review", "--again", "--out", self._out]
        subprocess.run(command, env=self._environment, check=True, capture_output=True)
        return time.perf_counter() - started

    @contextmanager
    def up(self):
        with subprocess.Popen([*self._command, "up"], env=self._environment, stdout=subprocess.PIPE) as self.parent:
            try:
                assert b"ready" in self.parent.stdout.readline()
                yield
            finally:
                self.parent.terminate()
                self.parent.communicate()


def measure(chosen, scratch):
    scans, models = sorted(chosen.corpus.glob("*.pdf")), models_folder(scratch)
    pythons = {"this": sys.executable, "release": os.environ["RELEASE_PYTHON"]}
    both = {name: Installation(python, scratch / name, models) for name, python in pythons.items()}
    letters = [digital_pdf(scratch / f"{number}.pdf") for number in range(DIGITAL_JOBS)]
    taken = defaultdict(lambda: defaultdict(list))
    for name, each in both.items():
        taken["new_home_s"][name].append(each.process(scans[len(scans) // 2]))
    for _ in range(chosen.rounds):
        for name, each in both.items():
            for what, figure in figures_of(each, scans, letters):
                taken[what][name].append(figure)
    return {
        what: {name: round(median(figures), 2) for name, figures in by_name.items()}
        | {"ratio": round(median(a / b for a, b in zip(by_name["this"], by_name["release"], strict=True)), 2)}
        for what, by_name in taken.items()
    }


def figures_of(installed, scans, letters):
    yield "stopped_s", installed.process(scans[len(scans) // 2])
    with installed.up():
        yield "idle_percent_of_a_core", 100 / IDLE_S * cpu_during(installed, lambda: time.sleep(IDLE_S), settle_s=5)
        yield "idle_megabytes", megabytes(installed)
        yield "running_s", median(map(installed.process, scans[:: len(scans) // 6]))
        yield "digital_cpu_ms_per_job", 1000 / DIGITAL_JOBS * cpu_during(installed, lambda: installed.process(*letters))
        time.sleep(5)
        yield "idle_megabytes_after_work", megabytes(installed)


def cpu_during(installed, work, *, settle_s=0):
    time.sleep(settle_s)
    before = cpu_seconds(installed)
    work()
    return (cpu_seconds(installed) - before).total()


def megabytes(installed):
    return sum(process.memory_full_info().pss for _, process in processes(installed)) >> 20
