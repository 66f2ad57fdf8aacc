"""Runs a stage's tasks: claim, start at once, renew while working, and report."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog

from paperseal.core.lifecycle.commands import Claim, Command, Fail, Renew
from paperseal.core.lifecycle.events import Lease, TaskResult
from paperseal.core.lifecycle.tasks import STUCK_S, Task
from paperseal.core.reasons import Failure, Reason
from paperseal.errors import UserError
from paperseal.infra.kafka.sender import Sender
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.service_context import ServiceContext, now_ms
from paperseal.infra.storage.content import ContentStore
from paperseal.infra.storage.objects import storage_faults
from paperseal.infra.storage.scratch import Scratch
from paperseal.infra.worker.confinement import shortfall
from paperseal.infra.worker.sandbox import START_TIMEOUT_S
from paperseal.infra.worker.slots import Slots
from paperseal.infra.worker.stops import Stops
from paperseal.infra.worker.task_context import Handler, TaskContext
from paperseal.infra.worker.task_queue import TaskQueue

log = structlog.get_logger()

SWEEP_EVERY_S = 1
# A longer job's inputs stay in scratch between its tasks. A short one's are quick to fetch again.
LONG_JOB_PAGES = 8


@dataclass
class _Held:
    task: Task
    lease: Lease
    started: float
    deadline: float
    renewed: float


class Runner:
    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self.sender = Sender(service.settings, service.signer)
        self.content = ContentStore(service.settings)
        self._scratch = Scratch(service.settings.scratch_dir, expiry_s=service.settings.scratch_expiry_s)
        self._slots = Slots.of(service.name, service.settings.slots)
        self._tasks = TaskQueue(service, self._slots)
        self._stops = Stops(service)
        self._held: dict[int, _Held] = {}
        # The last to be used is used next, so that a handler starts its child only when the others are busy.
        self._idle: list[Handler] = []
        self._warmed = threading.Event()

    def serve(self, make_handler: Callable[[], Handler], *, also_ready: Callable[[], bool] = lambda: True) -> None:
        service = self._service
        if problem := shortfall():
            log.warning("not_confined", problem=problem)
        receiver, listener = service.spawn(self._tasks.receive), service.spawn(self._stops.listen)
        count = self._slots.total
        warm_count = self._slots.regular if service.name == "processing" else 1
        self._idle = [make_handler() for _ in range(count)]
        warming = [service.spawn(partial(_warm, each)) for each in self._idle[-warm_count:]]
        slots = [service.spawn(partial(self._slot, number, warming)) for number in range(count)]
        self.sender.warm("commands")
        next_sweep, ready = 0.0, False
        # After SIGTERM the slots finish what they hold, and their leases are renewed until they have.
        while running := [slot for slot in slots if slot.is_alive()]:
            running[0].join(0.5 if ready else 0.05)
            if ready := self._tasks.joined.is_set() and self._warmed.is_set() and also_ready():
                service.health.ready()
            self._renew()
            if time.monotonic() > next_sweep:
                self._scratch.sweep()
                next_sweep = time.monotonic() + SWEEP_EVERY_S
        self._stops.close()
        receiver.join()
        listener.join()
        self._tasks.close()
        for handler in self._idle:
            handler.close()
        self._scratch.clear_idle()

    def _slot(self, number: int, warming: list[threading.Thread]) -> None:
        for thread in warming:
            thread.join()
        while not self._service.stopping.is_set():
            self._warmed.set()
            self._service.health.progress(f"slot-{number}")
            if task := self._tasks.take():
                self._start_child(number, handler := self._idle.pop())
                if not self._stops.cover(task.job):
                    self._run(number, task, handler)
                self._start_child(number, handler)
                self._idle.append(handler)
                self._tasks.finished(task)

    def _start_child(self, slot: int, handler: Handler) -> None:
        """Starts a spare slot's child, or one that its task has ended, while no task's deadline runs."""
        self._service.health.progress(f"slot-{slot}", next_within_s=START_TIMEOUT_S + 120)
        # If it does not start, the next task tries again and reports why.
        with suppress(Failure):
            if not self._service.stopping.is_set():
                handler.warm()

    def _run(self, slot: int, task: Task, handler: Handler) -> None:
        self._service.health.progress(f"slot-{slot}", next_within_s=task.deadline_s + 120)
        lease = Lease(stage=task.stage, task=task.task, attempt=task.attempt, claim=secrets.token_hex(16))
        started, started_ms = time.monotonic(), now_ms()
        held = _Held(task, lease, started, deadline=started + task.deadline_s, renewed=started)
        self._send(held, Claim())
        self._held[slot] = held
        report = self._attempt(task, handler, held.deadline, partial(self._go_on, held))
        # A report that is lost only lets the lease run out, so nothing waits for its acknowledgement.
        self._send(held, report)
        del self._held[slot]
        metrics.task_seconds.labels(task.stage).observe(time.monotonic() - started)
        outcome = report.reason.value if isinstance(report, Fail) else report.kind
        facts: dict[str, Any] = {"tenant": task.tenant, "task": task.task, "attempt": task.attempt, "outcome": outcome}
        self._service.tracer.span(task.stage, task.job, started_ms, now_ms(), **facts)
        if isinstance(report, Fail):
            metrics.task_failures.labels(task.stage, report.reason).inc()
            log.warning("task_failed", job=task.job, **facts)

    def _attempt(self, task: Task, handler: Handler, deadline: float, go_on: Callable[[], None]) -> TaskResult | Fail:
        try:
            content = self.content.of(task.tenant, task.job)
            is_long = sum(document.pages for document in task.documents) > LONG_JOB_PAGES
            parent = self.content.of(task.tenant, task.request.parent.job) if task.request.parent else None

            def is_erased() -> bool:
                # A redaction's folder holds its parent's outputs.
                return content.is_gone("originals") or bool(parent and parent.is_gone("outputs"))

            scratch = self._scratch.folder(task.job, keep=is_long, is_erased=is_erased)
            with storage_faults(), scratch as folder:
                return handler.run(TaskContext(task, content, folder, deadline, go_on, parent))
        except Failure as failure:
            if failure.reason is Reason.DISK_FULL:
                self._scratch.clear_idle()
            return Fail(
                reason=failure.reason, input=failure.input_index, other_faults=failure.other_faults, seems=failure.seems
            )
        except Exception:
            log.exception("task_crashed", job=task.job)
            return Fail(reason=Reason.INTERNAL_ERROR)

    def _go_on(self, held: _Held) -> None:
        # A claim is refused whenever a task comes twice. Most such tasks end sooner than a new child would start.
        is_slow = time.monotonic() - held.started > STUCK_S
        if self._stops.cover(held.task.job, held.lease.claim if is_slow else None):
            raise Failure(Reason.CANCELLED_ON_REQUEST)

    def _renew(self) -> None:
        now = time.monotonic()
        for held in list(self._held.values()):
            if now < held.deadline and now - held.renewed > held.task.policy.lease_s / 4:
                held.renewed = now
                self._send(held, Renew())

    def _send(self, held: _Held, body: Claim | Renew | Fail | TaskResult) -> None:
        task, actor = held.task, self._service.actor
        self.sender.command(Command(tenant=task.tenant, job=task.job, actor=actor, lease=held.lease, body=body))


def _warm(handler: Handler) -> None:
    try:
        handler.warm()
    except Failure as failure:
        raise UserError(f"A child process did not start ({failure.reason}). Run `paperseal doctor`.") from None
