"""Imported by the fork server alone. What it loads, every local service has at once, and in shared memory."""

import importlib
import os

from paperseal.infra.runtime.garbage import collect_seldom

# Out of the terminal's reach: Ctrl-C is for the owner, which then stops the services in order.
os.setpgid(0, 0)
# None of these starts a thread or reads a key.
for module in ("cli", "apps.launch", "infra.views.queries", "infra.worker.runner", "tools.local.forking"):
    importlib.import_module(f"paperseal.{module}")
collect_seldom()
