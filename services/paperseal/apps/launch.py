"""Runs one service in this process until SIGTERM."""

import importlib
import os
import signal
import sys
import threading
import time
from typing import Any, NoReturn

import structlog
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from paperseal.errors import TooNew, UserError
from paperseal.infra.kafka.admin import in_words
from paperseal.infra.kafka.retention_check import require_lasting_history
from paperseal.infra.kafka.topics import missing_topics, topic_config
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.garbage import collect_seldom
from paperseal.infra.runtime.logs import configure_logs, log_failure
from paperseal.infra.runtime.service_context import ServiceContext
from paperseal.infra.runtime.settings import Settings

_READ_THE_POLICY = ("api", "admission", "ledger", "projector", "janitor", "search")


def run_to_the_end(name: str, settings: Settings) -> NoReturn:
    os.umask(0o077)
    stopped_on_request = run_service(name, settings)
    sys.stdout.flush()
    # After a failure, a Kafka client can wait for ever in its destructor, and nothing would be restarted.
    os._exit(0 if stopped_on_request else 1)


def run_service(name: str, settings: Settings) -> bool:
    """True if it stopped because it was asked to."""
    configure_logs(name)
    try:
        service = ServiceContext(name, settings)
    except Exception as error:
        log_failure(error)
        return False
    asked_to_stop = threading.Event()

    def stop(*_: object) -> None:
        asked_to_stop.set()
        service.stopping.set()

    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, stop)
    try:
        _serve(service)
    except Exception as error:
        service.fail(error)
    if isinstance(service.failure, TooNew):
        # It has let go of its partitions, so an upgraded process takes them. A restart would only meet the same record.
        service.health.wait_for_upgrade(str(service.failure))
        return asked_to_stop.wait()
    return service.failure is None


def _serve(service: ServiceContext) -> None:
    serve = importlib.import_module(f"paperseal.apps.{service.name}.service").serve
    collect_seldom()
    if _wait_for_policy(service) and _wait_for_topics(service):
        structlog.get_logger().info("started", instance=service.settings.instance)
        serve(service)
    service.tracer.close()


def _wait_for_policy(service: ServiceContext) -> bool:
    """With a mistake in the file and no good version kept, it is not ready. False if the service is stopped first."""
    while service.name in _READ_THE_POLICY:
        try:
            service.policy()
        except UserError:
            metrics.policy_mistake.set(1)
            if service.stopping.wait(5):
                return False
        else:
            break
    return True


def _wait_for_topics(service: ServiceContext) -> bool:
    """False if the service is stopped first."""
    settings = service.settings
    errors: dict[str, str] = {}
    quiet_and_quick: dict[str, Any] = {
        "reconnect.backoff.max.ms": 100,
        "error_cb": lambda error: errors.update({error.name(): error.str()}),
    }
    try:
        admin = AdminClient(settings.kafka() | quiet_and_quick)
    except KafkaException as error:
        raise in_words(error) from None
    next_complaint = time.monotonic() + 20
    while True:
        missing: list[str] = []
        try:
            if not (missing := missing_topics(settings, admin, service.name, timeout_s=1)):
                require_lasting_history(topic_config(admin, settings.topic("evidence"), timeout_s=5))
                return True
        except KafkaException as error:
            errors[error.args[0].name()] = error.args[0].str()
        admin.poll(0)
        if time.monotonic() > next_complaint:
            next_complaint += 60
            remedy = f"run paperseal doctor {service.name}"
            structlog.get_logger().warning("waiting_for_topics", missing=missing, errors=errors, remedy=remedy)
            errors.clear()
        if service.stopping.wait(0.1):
            return False
