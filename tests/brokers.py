"""The broker that most tests share. Each deployment has its own topic prefix on it."""

import os
from contextlib import contextmanager, suppress
from pathlib import Path

from paperseal.tools.local.broker import Broker, free_ports, install_kafka, listens
from paperseal.tools.local.programs import require_programs
from paperseal.tools.local.supervisor import Supervisor
from tests.harness import eventually

IMAGE = "apache/kafka:4.4.0"
# The cleaner must look at once, so that a test can force a compaction.
SETTINGS = {"log.cleaner.backoff.ms": "500"}


def docker_has_kafka():
    if not os.environ.get("DOCKER_HOST") and not Path("/var/run/docker.sock").exists():
        return False
    import docker

    with suppress(docker.errors.DockerException, OSError):
        return bool(docker.from_env().images.pull(IMAGE))
    return False


@contextmanager
def broker_in_docker():
    from testcontainers.core.container import DockerContainer

    (port,) = free_ports(1)
    properties = SETTINGS | {
        "node.id": "1",
        "process.roles": "broker,controller",
        "listeners": "PLAINTEXT://:9092,CONTROLLER://:9093",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": "1@localhost:9093",
        "offsets.topic.replication.factor": "1",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
        "group.initial.rebalance.delay.ms": "0",
        "auto.create.topics.enable": "false",
    }
    container = DockerContainer(IMAGE).with_bind_ports(9092, port)
    for name, value in properties.items():
        container.with_env("KAFKA_" + name.upper().replace(".", "_"), value)
    with container:
        eventually(lambda: b"Kafka Server started" in container.get_logs()[0])
        yield f"127.0.0.1:{port}"


@contextmanager
def local_broker(folder):
    require_programs("java", "mvn")
    install_kafka(print)
    port, controller_port = free_ports(2)
    broker = Broker(folder, port, controller_port, **SETTINGS)
    broker.prepare()
    supervisor = Supervisor(folder / "logs", say=print)
    try:
        supervisor.start("kafka", broker.command, os.environ, folder=folder)
        eventually(lambda: listens(port))
        yield broker.bootstrap
    finally:
        supervisor.close()
