"""A deployment whose parts can be made to fail."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.harness import Deployment, eventually

# Short terms, so that a round does not spend its time waiting.
QUICK = {"lease_s": 3, "task_deadline_s": 12, "backoff_base_ms": 200, "backoff_cap_ms": 1500, "allow_skip_review": True}


class Rig(Deployment):
    def __init__(self, home, bootstrap=None, **settings):
        self.switches = Path(home) / "standins"
        self.switches.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("standins.py"), self.switches / "sitecustomize.py")
        super().__init__(home, bootstrap, environment={"PYTHONPATH": str(self.switches)}, **settings)

    def switch_on(self, name):
        (self.switches / name).touch()

    def switch_off(self, name):
        (self.switches / name).unlink(missing_ok=True)

    def has_happened(self, name):
        return not (self.switches / name).exists()

    @contextmanager
    def during(self, name):
        self.switch_on(name)
        try:
            yield
        finally:
            self.switch_off(name)

    def log_of(self, name):
        file = self.home / "logs" / f"{name}.log"
        return file.read_text() if file.exists() else ""

    def wait_until_paused(self, name):
        return eventually(lambda: (each := self.running(name)) and each.status() == psutil.STATUS_STOPPED and each)

    def wait_until_replaced(self, name, old):
        eventually(lambda: (new := self.running(name)) and new.pid != old.pid)
