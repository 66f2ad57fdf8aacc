"""Imported by the fork server alone. What it loads, every local service has at once, and in shared memory."""

import gc
import importlib
import os

# Out of the terminal's reach: Ctrl-C is for the owner, which then stops the services in order.
os.setpgid(0, 0)
# None of these starts a thread or reads a key.
for module in ("cli", "apps.launch", "infra.views.queries", "infra.worker.runner", "tools.local.forking"):
    importlib.import_module(f"paperseal.{module}")
# A collection would write to each of these objects, and so give every service a copy.
gc.freeze()
