"""Starts and stops the local deployment. The caller holds the home's owner lock."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from confluent_kafka import KafkaException

from paperseal.errors import UserError
from paperseal.infra.kafka.admin import in_words
from paperseal.infra.kafka.topics import create_topics
from paperseal.infra.runtime.home import Home, write_atomically
from paperseal.infra.runtime.settings import Settings
from paperseal.infra.views.database import connect
from paperseal.infra.views.pipeline_lag import STEPS, PipelineLag
from paperseal.infra.worker.confinement import shortfall
from paperseal.tools.fetch_models import prepare_models
from paperseal.tools.local.broker import Broker, free_ports, install_kafka, listens
from paperseal.tools.local.forking import start_fork_server
from paperseal.tools.local.jars import jars_folder
from paperseal.tools.local.programs import require_programs
from paperseal.tools.local.setup import set_up
from paperseal.tools.local.starting import Awaited, wait_for
from paperseal.tools.local.supervisor import Supervisor
from paperseal.tools.local.troubles import Troubles, full_disk, waiting_services

INSTANCE = "local"


@contextmanager
def running(
    settings: Settings, services: Sequence[str], *, port: int | None, say: Callable[[str], None]
) -> Iterator[Supervisor]:
    home = Home(settings.home)
    _forget_last_run(home)
    _check_machine(settings, say, reads_pages="processing" in services)
    # A mistake in one of the operator's files is reported here, in words, and not by a service that keeps dying.
    troubles = Troubles(settings)
    kafka_port, controller_port, monitor_port, spare_port = free_ports(4)
    ports = {"api": _api_port(settings, port, spare_port), "monitor": monitor_port}
    broker = None if settings.kafka_bootstrap else Broker(home.root / "kafka", kafka_port, controller_port)
    addresses = {
        "url": f"http://127.0.0.1:{ports['api']}",
        "bootstrap": broker.bootstrap if broker else str(settings.kafka_bootstrap),
        "monitor": f"http://127.0.0.1:{monitor_port}",
    }
    write_atomically(home.addresses_file, json.dumps(addresses).encode())
    supervisor = Supervisor(home.root / "logs", say=say)
    try:
        if services:
            start_fork_server()
        if broker:
            broker.prepare()
            supervisor.start("kafka", broker.command, os.environ, folder=home.root / "kafka")
        for name in services:
            supervisor.start_service(name, _environment(home, addresses, ports.get(name)))
        if broker:
            wait_for(supervisor, lambda: None if listens(kafka_port) else Awaited(["kafka"], "to open its data"), say)
        try:
            create_topics(settings)
        except KafkaException as error:
            raise in_words(error) from None
        with _reporting(troubles, home, say):
            if services:
                _wait_for_services(settings, supervisor, services, say)
            home.ready_file.touch()
            yield supervisor
    finally:
        home.ready_file.unlink(missing_ok=True)
        try:
            supervisor.stop(services)
            supervisor.stop(["kafka"])
        finally:
            supervisor.close()
            _forget_last_run(home)


def _forget_last_run(home: Home) -> None:
    for stale in (home.ready_file, home.troubles_file, *home.run.glob("*.target.json"), *home.run.glob("*.waiting")):
        stale.unlink(missing_ok=True)


def _check_machine(settings: Settings, say: Callable[[str], None], *, reads_pages: bool) -> None:
    if full := full_disk(settings.home):
        raise UserError(full)
    needs_jars = not settings.kafka_bootstrap and not jars_folder().exists()
    wanted = {"java": not settings.kafka_bootstrap, "mvn": needs_jars, "tesseract": reads_pages}
    require_programs(*(name for name, needed in wanted.items() if needed))
    if not settings.kafka_bootstrap:
        install_kafka(say)
    if reads_pages and settings.engine != "system":
        prepare_models(settings.models, say)
    if reads_pages and (problem := shortfall()):
        say(problem)
    set_up(settings)


def _api_port(settings: Settings, chosen: int | None, spare: int) -> int:
    """Unless one is chosen: the port of the last start, so that clients find it again, or else any free one."""
    last = urlsplit(Home(settings.home).addresses().get("url", "")).port
    chosen = settings.port if chosen is None and "port" in settings.model_fields_set else chosen
    port = (last if chosen is None else chosen) or spare
    try:
        with socket.create_server(("127.0.0.1", port)):
            return port
    except OSError as error:
        if chosen is None:
            return spare
        raise UserError(f"Port {chosen} cannot be used ({os.strerror(error.errno or 0)}). Choose another.") from None


def _environment(home: Home, addresses: dict[str, str], port: int | None) -> dict[str, str]:
    own = {
        "HOME": home.root,
        "INSTANCE": INSTANCE,
        "RUN_DIR": home.run,
        "KAFKA_BOOTSTRAP": addresses["bootstrap"],
        "MONITOR_URL": addresses["monitor"],
        "PORT": port or 0,
        "METRICS_PORT": 0,
    }
    return {**os.environ, **{f"PAPERSEAL_{name}": str(value) for name, value in own.items()}}


@contextmanager
def _reporting(troubles: Troubles, home: Home, say: Callable[[str], None]) -> Iterator[None]:
    """Says each trouble as it begins, and leaves the list for the commands that use this deployment."""
    finished = threading.Event()

    def report() -> None:
        known: list[str] = []
        while not finished.wait(0.5):
            # A full disk is among the troubles.
            with suppress(OSError):
                if (found := troubles()) != known:
                    news, known = [each for each in found if each not in known], found
                    for each in news if found else ["That is mended."]:
                        say(each)
                    write_atomically(home.troubles_file, json.dumps(found).encode())

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _wait_for_services(
    settings: Settings, supervisor: Supervisor, services: Sequence[str], say: Callable[[str], None]
) -> None:
    """Until they have started, and the views show all that was recorded before."""
    run, views = Home(settings.home).run, connect(settings.database_url)
    lag, evidence = PipelineLag(settings, views, group="janitor"), STEPS[-1]
    ends = lag.ends(evidence)

    def awaited() -> Awaited | None:
        # No job waits for the monitor.
        needed = (name for name in services if name != "monitor")
        if starting := [name for name in needed if not (run / f"{name}.{INSTANCE}.target.json").exists()]:
            return Awaited(starting, "to start")
        # A service that waits for an upgrade reads no further.
        behind = 0 if waiting_services(run) else lag.behind(evidence, ends)
        return Awaited(["projector"], f"to read {behind} records into the views") if behind else None

    try:
        wait_for(supervisor, awaited, say)
    finally:
        views.dispose()
