"""Checks a deployment's files, programs and connections, as one service or all of them would use them."""

from collections.abc import Callable, Collection, Iterator
from typing import get_args

from paperseal.core.lifecycle.events import Stage
from paperseal.errors import UserError
from paperseal.evidence.keys import SERVICE_ROLES
from paperseal.infra.runtime.config_files import read_tokens
from paperseal.infra.runtime.home import Home
from paperseal.infra.runtime.settings import Settings
from paperseal.tools.doctor import connections, files, keys, machine
from paperseal.tools.doctor.findings import Caution, Finding


def examine(settings: Settings, services: Collection[str]) -> Iterator[Finding]:
    for subject, check in _checks(settings, set(services)):
        try:
            yield Finding(subject, "ok", check())
        except Caution as caution:
            yield Finding(subject, "warning", str(caution))
        except UserError as error:
            yield Finding(subject, "failed", str(error))
        except OSError as error:
            yield Finding(subject, "failed", f"{error.filename or 'It'} cannot be used: {error.strerror or error}.")


def _checks(settings: Settings, services: set[str]) -> Iterator[tuple[str, Callable[[], str]]]:
    local = not settings.kafka_bootstrap
    if local:
        yield "programs", machine.programs
    if services & set(get_args(Stage)):
        yield "parsers", machine.parsers
    if "processing" in services:
        yield "ocr", lambda: machine.ocr(settings)
    if local and not settings.trust_file.exists():
        yield "home", lambda: f"{settings.home} is made at the first start"
        return
    yield "policy", lambda: files.policy(settings)
    yield "release", lambda: files.waiting(settings)
    if signers := [role for role in SERVICE_ROLES if role in services]:
        yield "keys", lambda: files.keys(settings, signers)
    if "projector" in services:
        yield "witnesses", lambda: files.witnesses(settings)
    if "api" in services:
        yield "tokens", lambda: f"{len(read_tokens(settings.tokens_file).tokens)} issued"
        yield "sign-in", lambda: connections.sign_in(settings)
    if services & set(get_args(Stage)):
        yield "scratch", lambda: machine.scratch(settings)
    if "admission" in services and settings.clamd:
        yield "clamd", lambda: connections.clamd(settings)
    if services - {"monitor"}:
        yield "store", lambda: connections.store(settings, services)
    if services - {"monitor", "ledger", "projector"}:
        yield "content", lambda: keys.content_key(settings, whole_deployment=len(services) > 1)
    if local and not Home(settings.home).ready_file.exists():
        yield "kafka", lambda: "not checked, nor the views: the local deployment is not running"
        return
    yield "kafka", lambda: connections.kafka(settings, services)
    if services & {"api", "projector", "janitor", "search", "webhooks"}:
        yield "views", lambda: connections.views(settings)
