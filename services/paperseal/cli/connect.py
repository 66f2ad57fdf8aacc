"""Finds the deployment that a command talks to, and starts the local one if it is not up."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TYPE_CHECKING

from paperseal.cli.local_use import using
from paperseal.cli.output import say
from paperseal.errors import UserError
from paperseal.infra.runtime.home import Home

if TYPE_CHECKING:
    from paperseal.client import Client
    from paperseal.infra.runtime.settings import Settings

# A deployment that lasts for one command can do without the monitor. Its webhooks go out at the next `up`.
PIPELINE = ("processing", "admission", "validation", "publication", "ledger", "projector", "api", "janitor", "search")
SERVICES = (*PIPELINE, "webhooks", "monitor")


def load_settings() -> "Settings":
    from paperseal.infra.runtime.environment import load
    from paperseal.infra.runtime.settings import Settings

    return load(Settings)


def is_remote() -> bool:
    return bool(os.environ.get("PAPERSEAL_URL"))


@contextmanager
def connected(*, local_token: str = "user", patience_s: float = 120) -> Iterator["Client"]:
    from paperseal.client import Client

    token = os.environ.get("PAPERSEAL_TOKEN")
    with ExitStack() as stack:
        if is_remote():
            url = os.environ["PAPERSEAL_URL"].strip()
            if not url.startswith(("http://", "https://")):
                raise UserError("PAPERSEAL_URL must begin with https:// or http://.")
            if not token:
                raise UserError("PAPERSEAL_URL is set, but PAPERSEAL_TOKEN is not. Ask the operator for a token.")
        else:
            home = stack.enter_context(local_deployment())
            url, token = home.addresses()["url"], token or home.token_file(local_token).read_text()
        yield stack.enter_context(Client(url, token, patience_s=patience_s))


@contextmanager
def local_deployment() -> Iterator[Home]:
    def start() -> AbstractContextManager[object]:
        from paperseal.tools.local.deployment import running

        return running(load_settings(), PIPELINE, port=None, say=say)

    with using(home := Home.from_environment(), start):
        yield home
