"""Lets many requests wait on jobs at the cost of one query."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from paperseal.views import queries

POLL_S = 0.03


@dataclass(eq=False)
class _Waiter:
    job: str
    wanted: Callable[[int, bool], bool]
    woken: asyncio.Event = field(default_factory=asyncio.Event)


class Waiting:
    def __init__(self, engine: Engine, *, stopping: Callable[[], bool]) -> None:
        self._engine = engine
        self._stopping = stopping
        self._waiters: set[_Waiter] = set()
        self._watcher: asyncio.Task[None] | None = None

    async def until(self, job: str, wanted: Callable[[int, bool], bool], *, timeout_s: float) -> None:
        """`wanted` is given the job's count of events, and whether it is settled."""
        waiter = _Waiter(job, wanted)
        self._waiters.add(waiter)
        if self._watcher is None or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.woken.wait(), timeout_s)
        finally:
            self._waiters.discard(waiter)

    async def _watch(self) -> None:
        while waiters := list(self._waiters):
            found = await asyncio.to_thread(self._progress, {waiter.job for waiter in waiters})
            for waiter in waiters:
                if self._stopping() or (waiter.job in found and waiter.wanted(*found[waiter.job])):
                    waiter.woken.set()
            await asyncio.sleep(POLL_S)

    def _progress(self, jobs: set[str]) -> dict[str, tuple[int, bool]]:
        with suppress(DBAPIError), self._engine.connect() as db:
            return queries.progress(db, jobs)
        return {}
