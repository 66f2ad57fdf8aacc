"""Answers `POST /add-checkpoint`. Requests are judged one at a time, and stored before they are answered."""

import asyncio
import fcntl
import socket
import time
from collections.abc import Callable
from dataclasses import replace

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import PlainTextResponse, Response
from starlette.requests import ClientDisconnect

from paperseal.apps.api.head_limit import HeadLimit
from paperseal.errors import UserError
from paperseal.evidence.checkpoint import Checkpoint
from paperseal.evidence.keys import Untrusted
from paperseal.evidence.merkle import Frontier
from paperseal.evidence.notes import decode, signature_lines, timestamped_line
from paperseal.evidence.succession import with_successors
from paperseal.evidence.witnesses import parse_request
from paperseal.tools.witness.folder import WitnessFolder
from paperseal.tools.witness.rules import Verdict, judge

_MAX_BODY_BYTES = 100_000
_BODY_WITHIN_S = 30
# A key's hint, a time and a signature.
_DATED_BYTES = 4 + 8 + 64


class Witness:
    def __init__(self, folder: WitnessFolder, say: Callable[[str], None]) -> None:
        self._folder, self._say = folder, say
        self._last_said: dict[str, str] = {}

    def answer(self, body: bytes) -> Response:
        try:
            old_size, proof, note = parse_request(body)
            origin = Checkpoint.parse(note).origin
        except Untrusted as error:
            return PlainTextResponse(f"{error}\n", 400)
        if (trust := self._folder.trust_for(origin)) is None:
            return PlainTextResponse("This witness does not know that log.\n", 404)
        try:
            followed = with_successors(trust, note, int(time.time() * 1000))
            new = Checkpoint.verify(note, followed)
        except Untrusted as error:
            self._say_once(trust.deployment, f"{error}. A new trust file may mend that: see `paperseal witness trust`.")
            return PlainTextResponse(f"{error}\n", 403)
        if followed.keys != trust.keys:
            self._folder.add_trust(followed)
            self._say(
                f"{trust.deployment} has a new key, {followed.keys[-1].keyid[:16]}, which its old one signed for."
            )
        held_note = self._folder.latest(origin)
        held = _as_kept(held_note) if held_note is not None else Checkpoint(origin, 0, Frontier().root, 0)
        verdict = judge(held, old_size, proof, new)
        status, why = verdict.value
        if verdict is Verdict.COSIGN:
            line = timestamped_line(self._folder.key.name, self._folder.signer, new.text, int(time.time()))
            own = "".join(each for each in signature_lines(note) if each.split()[1] == origin)
            self._folder.keep(origin, f"{new.text}\n{own}{line}")
            return PlainTextResponse(line)
        if verdict in (Verdict.SHRANK, Verdict.FORKED) and held_note:
            self._folder.keep_refused(origin, held_note, note, body)
            self._say_once(origin, f"{why}. `paperseal witness show` names the proof.")
        if status == 409:
            return Response(f"{held.size}\n", status, {"Content-Type": "text/x.tlog.size"})
        return PlainTextResponse(f"{why}\n", status)

    def _say_once(self, whose: str, why: str) -> None:
        if self._last_said.get(whose) != why:
            self._last_said[whose] = why
            self._say(f"Refused a checkpoint of {whose}: {why}")


def _as_kept(note: str) -> Checkpoint:
    """Its signatures were checked when it came, perhaps by a key that the trust file has since lost."""
    kept = Checkpoint.parse(note)
    dated = (decode(line.split()[2]) for line in signature_lines(note) if line.split()[1] == kept.origin)
    seconds = next((int.from_bytes(each[4:12]) for each in dated if len(each) == _DATED_BYTES), 0)
    return replace(kept, time_ms=seconds * 1000)


def serve(folder: WitnessFolder, host: str, port: int, *, show: Callable[[str], None]) -> None:
    witness, key = Witness(folder, show), folder.key

    app = FastAPI(openapi_url=None)

    @app.post("/add-checkpoint")
    async def add_checkpoint(request: Request) -> Response:
        body = b""
        try:
            async with asyncio.timeout(_BODY_WITHIN_S):
                async for chunk in request.stream():
                    if len(body := body + chunk) > _MAX_BODY_BYTES:
                        return PlainTextResponse("The request is too large.\n", 413)
        except (TimeoutError, ClientDisconnect):
            return PlainTextResponse("The request did not arrive whole.\n", 408)
        # Not in a thread, so that no other request comes between the comparing and the storing.
        return witness.answer(body)

    with (folder.root / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"Another witness is running in {folder.root}.") from None
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise UserError(f"The witness cannot listen on {host}, port {port}: {error.strerror}.") from None
        address = f"[{host}]" if ":" in host else host
        show(f"The witness {key.name} is ready at http://{address}:{listener.getsockname()[1]}")
        config = uvicorn.Config(
            app, http=HeadLimit, log_level="error", server_header=False, timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])
