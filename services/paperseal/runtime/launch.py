"""Runs one service in this process until SIGTERM."""

import importlib
import signal
import time
from typing import Any

import structlog
from confluent_kafka.admin import AdminClient

from paperseal.bus.topics import topics_exist
from paperseal.runtime.logs import configure_logs, log_failure
from paperseal.runtime.service import Service
from paperseal.runtime.settings import Settings


def run_service(name: str, settings: Settings) -> bool:
    """True if it stopped because it was asked to."""
    configure_logs(name)
    try:
        service = Service(name, settings)
        for each in (signal.SIGTERM, signal.SIGINT):
            signal.signal(each, lambda *_: service.stopping.set())
        serve = importlib.import_module(f"paperseal.{name}.service").serve
        if _wait_for_topics(service):
            structlog.get_logger().info("started", instance=settings.instance)
            serve(service)
        service.tracer.close()
    except Exception as error:
        log_failure(error)
        return False
    return not service.failed


def _wait_for_topics(service: Service) -> bool:
    quiet_and_quick: dict[str, Any] = {"reconnect.backoff.max.ms": 100, "error_cb": lambda _: None}
    admin = AdminClient(service.settings.kafka() | quiet_and_quick)
    next_complaint = time.monotonic() + 20
    while not topics_exist(service.settings, admin):
        if time.monotonic() > next_complaint:
            next_complaint += 60
            structlog.get_logger().warning("waiting_for_topics", remedy="check the broker; run paperseal topics apply")
        if service.stopping.wait(0.1):
            return False
    return True
