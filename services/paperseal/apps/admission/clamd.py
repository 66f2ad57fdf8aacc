"""Talks to ClamAV's daemon. The file is streamed to it, so it needs no access to our folders."""

import gzip
import selectors
import socket
import struct
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path

from paperseal.core.reasons import Failure, Reason

CHUNK_BYTES = 1 << 20
# Whatever its limits are set to, ClamAV reads no larger file, and some versions do not say so.
_MOST_BYTES = 2**31 - 3
_CLEAN, _GAVE_UP = "stream: OK", "Heuristics.Limits.Exceeded"
# Each test of a daemon leaves a line in its log, so it is not made for every file.
_RETEST_AFTER_S = 300
_tested_until: dict[str, float] = {}


class NotScanned(Failure):
    """`cause` is for the operator, and says nothing of the file."""

    def __init__(self, cause: str) -> None:
        super().__init__(Reason.SCANNER_UNAVAILABLE)
        self.cause = cause


def scan(path: Path, *, address: str, timeout_s: float, go_on: Callable[[], None] = lambda: None) -> str:
    """Returns the scanner's version if the file is clean.

    `address` is a socket's path, or HOST:PORT. `go_on` is called while it waits, and may raise.
    """
    if path.stat().st_size > _MOST_BYTES:
        raise NotScanned("ClamAV scans no file over 2 GB.")
    with path.open("rb") as file:
        chunks = iter(partial(file.read, CHUNK_BYTES), b"")
        return scan_stream(chunks, address=address, timeout_s=timeout_s, go_on=go_on)


def scan_stream(
    chunks: Iterable[bytes], *, address: str, timeout_s: float, go_on: Callable[[], None] = lambda: None
) -> str:
    ask = partial(_ask, address, timeout_s, go_on)
    verdict = ask(b"INSTREAM", chunks)
    if _GAVE_UP in verdict or "size limit exceeded" in verdict:
        raise NotScanned("clamd gave up. In clamd.conf, raise StreamMaxLength, MaxFileSize and MaxScanSize.")
    if verdict.endswith(" FOUND"):
        raise Failure(Reason.MALWARE)
    if verdict != _CLEAN:
        raise NotScanned("clamd gave no verdict. See its log.")
    if time.monotonic() > _tested_until.get(address, 0):
        if _GAVE_UP not in ask(b"INSTREAM", [_past_its_limits()]):
            raise NotScanned("clamd calls a file clean that it gave up on. Set AlertExceedsMax and ScanArchive to yes.")
        _tested_until[address] = time.monotonic() + _RETEST_AFTER_S
    # Ubuntu's package turns this command off.
    version = ask(b"VERSION")
    return version[:100] if version.startswith("ClamAV") else "ClamAV, version not given"


def _past_its_limits() -> bytes:
    """A few harmless kilobytes, packed deeper than the 100 levels at which MaxRecursion ends."""
    return reduce(lambda packed, _: gzip.compress(packed), range(128), b"paperseal tests AlertExceedsMax")


def _ask(
    address: str, timeout_s: float, go_on: Callable[[], None], command: bytes, chunks: Iterable[bytes] | None = None
) -> str:
    try:
        with _connect(address, timeout_s) as connection, connection.makefile("rb") as reply:
            connection.sendall(b"z" + command + b"\0")
            # Past StreamMaxLength it answers and hangs up.
            with suppress(ConnectionError):
                for chunk in chunks or ():
                    go_on()
                    connection.sendall(struct.pack(">I", len(chunk)) + chunk)
                if chunks is not None:
                    connection.sendall(struct.pack(">I", 0))
            _wait_for_reply(connection, timeout_s, go_on)
            return reply.read1(4096).decode("ascii", "replace").strip("\0\n")
    except (OSError, ValueError):
        # It may come back with other settings.
        _tested_until.pop(address, None)
        raise NotScanned(f"clamd did not answer at {address}. PAPERSEAL_CLAMD is a socket, or HOST:PORT.") from None


def _wait_for_reply(connection: socket.socket, timeout_s: float, go_on: Callable[[], None]) -> None:
    deadline = time.monotonic() + timeout_s
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        while not selector.select(0.1):
            go_on()
            if time.monotonic() > deadline:
                raise TimeoutError


def _connect(address: str, timeout_s: float) -> socket.socket:
    if not address.startswith("/"):
        host, _, port = address.rpartition(":")
        return socket.create_connection((host, int(port)), timeout_s)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout_s)
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection
