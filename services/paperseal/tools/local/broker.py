"""A single-node Apache Kafka in KRaft mode, from Apache's own jars."""

import base64
import errno
import re
import secrets
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from paperseal.errors import UserError
from paperseal.tools.local.jars import archive_classes, class_archive, fetch_jars, jars_folder, java_command
from paperseal.tools.local.programs import install_command

_RUN = "kafka.Kafka", "server.properties"
_SINGLE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
    # Kafka counts on replicas, not on the disk. With one node, only a flush makes an acknowledgement true.
    "log.flush.interval.messages": "1",
    "auto.create.topics.enable": "false",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    # The rest makes it start quickly, also after a kill, and keeps it small and idle.
    "group.initial.rebalance.delay.ms": "0",
    "broker.session.timeout.ms": "2000",
    "broker.heartbeat.interval.ms": "500",
    "metadata.max.idle.interval.ms": "0",
    "log.cleaner.dedupe.buffer.size": "8388608",
    "num.network.threads": "2",
    "num.io.threads": "2",
    "background.threads": "2",
}


def free_ports(count: int) -> list[int]:
    """Below the range from which outgoing connections get their ports, or one could take ours before we listen."""
    ports: set[int] = set()
    while len(ports) < count:
        port = 15_000 + secrets.randbelow(17_000)
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            ports.add(port)
    return list(ports)


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


class Broker:
    """It listens on loopback alone. The same data starts on any ports."""

    def __init__(self, folder: Path, port: int, controller_port: int, **overrides: str) -> None:
        self.bootstrap = f"127.0.0.1:{port}"
        self._folder = folder
        self._properties = _SINGLE_NODE | {
            "listeners": f"PLAINTEXT://{self.bootstrap},CONTROLLER://127.0.0.1:{controller_port}",
            "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
            # Relative to the working folder, because a path with a comma or an accent would not survive this file.
            "log.dirs": "data",
        }
        self._properties |= overrides

    @property
    def command(self) -> list[str]:
        """To be run in `folder`, after `prepare`."""
        return java_command(*_RUN)

    def prepare(self, *, cluster: str | None = None, format_options: Sequence[str] = ()) -> None:
        """Brokers that are to form one cluster are given the same id."""
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        (self._folder / "server.properties").write_text("".join(f"{k}={v}\n" for k, v in self._properties.items()))
        if (self._folder / "data" / "meta.properties").exists():
            return
        # The equals sign matters: an id can begin with a dash.
        options = [f"--cluster-id={cluster or new_cluster_id()}", "-c", "server.properties", *format_options]
        command = java_command("kafka.tools.StorageTool", "format", *options)
        result = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, timeout=120)
        if re.search("UnsupportedClassVersionError|Unable to locate a Java", result.stderr):
            raise UserError(f"Kafka needs Java 17 or later. Run: {install_command('java')}")
        if result.returncode:
            raise UserError(f"Kafka could not prepare {self._folder}:\n{(result.stderr or result.stdout)[:800]}")


def install_kafka(say: Callable[[str], None]) -> None:
    if not jars_folder().exists():
        say(f"Fetching Apache Kafka into {jars_folder()}. This happens once.")
        fetch_jars()
    if not class_archive().exists():
        say("Preparing Kafka to start quickly. This happens once for each version of Java.")
        archive_classes(_start_and_stop)


def listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


def _start_and_stop(folder: Path, java_option: str) -> None:
    port, controller_port = free_ports(2)
    Broker(folder, port, controller_port).prepare()
    command, deadline = java_command(java_option, *_RUN), time.monotonic() + 120
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not listens(port) and time.monotonic() < deadline:
                time.sleep(0.1)
        finally:
            process.terminate()
