"""Has each new checkpoint cosigned. Every witness is asked by a thread of its own, and nothing waits for any."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import httpx
import structlog
from sqlalchemy import Engine, select
from sqlalchemy.exc import DBAPIError

from paperseal.core.reasons import Failure
from paperseal.errors import PapersealError
from paperseal.evidence.keys import Untrusted
from paperseal.evidence.merkle import consistency_proof
from paperseal.evidence.notes import text_of
from paperseal.evidence.succession import successions_in
from paperseal.evidence.witnesses import Witness, Witnesses, format_request
from paperseal.infra.runtime import metrics
from paperseal.infra.runtime.config_files import Watched, own_witnesses
from paperseal.infra.runtime.service_context import ServiceContext, now_ms
from paperseal.infra.storage.cosigned import put_cosigned
from paperseal.infra.storage.objects import ObjectStore
from paperseal.infra.views import queries
from paperseal.infra.views.tables import checkpoints

ROUNDS_EVERY_S = 1
AFTER_A_FAILURE_S = 5
TIMEOUT_S = 15
_MAX_ANSWER_BYTES = 100_000
_REFUSALS = {403: "unknown_key", 404: "unknown_log", 422: "fork"}


class NotCosigned(PapersealError):
    """Its text is a code, for the log and the metric."""


@dataclass
class _Round:
    """One checkpoint, which every witness is shown, so that their signatures are on the same text."""

    size: int
    note: str
    lines: dict[str, str] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Witnessing:
    def __init__(self, service: ServiceContext, views: Engine, *, owns: Callable[[str], bool]) -> None:
        self._service, self._views, self._owns = service, views, owns
        self._objects = ObjectStore(service.settings.store_url)
        self._listed = Watched(service.settings.witnesses_file, own_witnesses, last_good=Witnesses)
        self._rounds: dict[str, _Round] = {}
        # By a witness's key and a tenant: the size that it is thought to hold.
        self._sizes: dict[tuple[str, str], int] = {}
        self._reported: set[tuple[str, str]] = set()
        self._last_good = self._listed()

    def run(self) -> None:
        threads: dict[Witness, threading.Thread] = {}
        metrics.witnesses_mistake.set_function(lambda: self._listed.mistake() is not None)
        while not self._service.stopping.wait(ROUNDS_EVERY_S):
            if not self._listed.mistake():
                self._last_good = self._listed()
            with suppress(DBAPIError):
                self._begin_rounds()
            for witness in self._last_good.witness:
                is_due = any(witness.key not in each.lines for each in self._rounds.values())
                if is_due and not (witness in threads and threads[witness].is_alive()):
                    threads[witness] = self._service.spawn(partial(self._visit, witness))

    def _begin_rounds(self) -> None:
        rounds = {}
        if witnesses := self._last_good.witness:
            with self._views.connect() as db:
                latest = db.execute(select(checkpoints.c.tenant, checkpoints.c.size, checkpoints.c.note)).all()
            for tenant, size, note in (row for row in latest if self._owns(row.tenant)):
                known = self._rounds.get(tenant)
                rounds[tenant] = known if known and known.note == note else _Round(size, note)
        self._rounds = rounds
        # A series stands at 0 until the first cosignature, so that the alert fires for a witness that never answers.
        wanted = {(tenant, each.note_key.name) for tenant in rounds for each in witnesses}
        for labels in wanted - self._reported:
            metrics.witnessed_time.labels(*labels)
        for labels in self._reported - wanted:
            metrics.witnessed_time.remove(*labels)
        self._reported = wanted

    def _visit(self, witness: Witness) -> None:
        name, failed = witness.note_key.name, False
        with httpx.Client(timeout=TIMEOUT_S) as http:
            for tenant in list(self._rounds):
                if (each := self._rounds.get(tenant)) is None or witness.key in each.lines:
                    continue
                try:
                    self._keep(witness, tenant, each, self._ask(http, witness, tenant, each))
                except (NotCosigned, Failure, DBAPIError, OSError) as error:
                    why, failed = str(error) if isinstance(error, NotCosigned) else "not_stored", True
                    metrics.witness_failures.labels(name, why).inc()
                    structlog.get_logger().warning("checkpoint_not_witnessed", witness=name, tenant=tenant, why=why)
                    if why == "unreachable":
                        break
        if failed:
            self._service.stopping.wait(AFTER_A_FAILURE_S)

    def _ask(self, http: httpx.Client, witness: Witness, tenant: str, latest: _Round) -> str:
        """Returns its signature's line. If we have the wrong size for it, its first answer gives the right one."""
        lineage = successions_in(self._service.settings.key_file("projector").read_bytes())
        note = latest.note + "".join(f"— {each}" for each in lineage)
        for _ in range(2):
            old = min(self._sizes.get((witness.key, tenant), 0), latest.size)
            with self._views.connect() as db:
                proof = consistency_proof(old, latest.size, queries.tree(db, tenant))
            status, answer = _post(http, witness, format_request(old, proof, note))
            if status == 200:
                self._sizes[witness.key, tenant] = latest.size
                return _true_line(witness, f"{text_of(latest.note)}\n{answer}")
            if status != 409 or not answer.strip().isdecimal() or len(answer) > 20:
                raise NotCosigned(_REFUSALS.get(status, "bad_answer"))
            if int(answer) > latest.size:
                raise NotCosigned("witness_is_ahead")
            self._sizes[witness.key, tenant] = int(answer)
        raise NotCosigned("bad_answer")

    def _keep(self, witness: Witness, tenant: str, each: _Round, line: str) -> None:
        with each.lock:
            lines = each.lines | {witness.key: line}
            put_cosigned(self._objects, tenant, each.note + "".join(sorted(lines.values())))
            each.lines = lines
        if (labels := (tenant, witness.note_key.name)) in self._reported:
            metrics.witnessed_time.labels(*labels).set(now_ms() / 1000)


def _post(http: httpx.Client, witness: Witness, body: bytes) -> tuple[int, str]:
    url = f"{str(witness.url).rstrip('/').removesuffix('/add-checkpoint')}/add-checkpoint"
    try:
        with http.stream("POST", url, content=body, headers={"Accept-Encoding": "identity"}) as response:
            return response.status_code, next(response.iter_raw(_MAX_ANSWER_BYTES), b"").decode(errors="replace")
    except (httpx.HTTPError, httpx.InvalidURL):
        raise NotCosigned("unreachable") from None


def _true_line(witness: Witness, note: str) -> str:
    with suppress(Untrusted):
        if Witnesses(witness=(witness,)).cosignatures(note) and (line := witness.note_key.line_in(note)):
            return "— {1} {2}\n".format(*line.split())
    raise NotCosigned("wrong_signature")
