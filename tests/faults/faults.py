"""The faults. Each one takes the rig and its traffic, does its harm, and returns once the harm has been felt."""

import secrets
import shutil
import signal
import time
from contextlib import suppress
from functools import partial

import psutil
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewPartitions

from paperseal.cli.connect import SERVICES
from paperseal.core.lifecycle.commands import Tick
from paperseal.infra.kafka.codec import encode
from paperseal.infra.kafka.consumers import read_to_end
from tests.harness import eventually


def kill(name, rig, traffic):
    rig.wait_until_replaced(name, rig.kill(name))


def kill_witness(rig, traffic):
    rig.witness.kill()
    rig.witness.start()


def ledger_loses_its_index(rig, traffic):
    old = rig.kill("ledger", signal.SIGSTOP)
    shutil.rmtree(rig.settings.state_dir / "ledger-local", ignore_errors=True)
    old.kill()
    rig.wait_until_replaced("ledger", old)


def ledger_paused_past_its_time(rig, traffic):
    """It wakes with events in hand that a successor has long since decided."""
    strike(rig, traffic, "pause_before_commit")
    sleeper, name = rig.wait_until_paused("ledger"), secrets.token_hex(4)
    successor = rig.run_another("ledger", name)
    eventually(lambda: "partition_taken_over" in rig.log_of(f"ledger.{name}"))
    traffic.send(2)
    eventually(lambda: rig.metric("ledger", "paperseal_ledger_commits_total", instance=name) > 0)
    sleeper.resume()
    time.sleep(2)
    successor.terminate()


def worker_paused_past_its_time(rig, traffic):
    strike(rig, traffic, "pause_processing")
    sleeper, name = rig.wait_until_paused("processing"), secrets.token_hex(4)
    successor = rig.run_another("processing", name)
    eventually(lambda: rig.metric("processing", "paperseal_task_seconds_count", instance=name) > 0)
    sleeper.resume()
    time.sleep(1)
    successor.terminate()


def child_killed_for_memory(rig, traffic):
    strike(rig, traffic, "memory_hog")
    # And as the kernel does it.
    for child in eventually(lambda: (worker := rig.running("processing")) and worker.children()):
        # The worker may just have ended the hog itself.
        with suppress(psutil.NoSuchProcess):
            child.kill()


def hung_engine(rig, traffic):
    strike(rig, traffic, "hung_engine")


def store_fails(name, rig, traffic):
    with rig.during(name):
        traffic.send(2)
        time.sleep(2)


def duplicate_records(rig, traffic):
    """Submissions sent several times, and old records delivered again byte for byte."""
    traffic.send(2, copies=3)
    producer = Producer(rig.settings.kafka())
    for topic in ("intake", "commands", "tasks.processing", "tasks.publication"):
        for partition in range(rig.settings.partitions):
            for old in list(read_to_end(rig.settings, topic, "audit", partition))[-30:]:
                producer.produce(old.topic(), old.value(), old.key(), partition=partition, headers=old.headers())
    assert producer.flush(60) == 0


def malformed_records(rig, traffic):
    producer = Producer(rig.settings.kafka())
    for topic in ("intake", "commands", "receipts", "telemetry", "tasks.admission", "tasks.processing"):
        for value in (None, b"", b"{}", secrets.token_bytes(300), encode(Tick()), encode(Tick()) + b"\xff"):
            producer.produce(rig.settings.topic(topic), value, partition=0)
    assert producer.flush(60) == 0


def partitions_added(rig, traffic):
    admin = AdminClient(rig.settings.kafka())
    for name in map(rig.settings.topic, ("intake", "commands", "evidence", "tasks.processing")):
        count = len(admin.list_topics(name, timeout=60).topics[name].partitions)
        admin.create_partitions([NewPartitions(name, count + 1)])[name].result()


def strike(rig, traffic, name):
    """Sends work until a one-off fault has found some."""
    rig.switch_on(name)
    traffic.send(1)
    ticks = iter(range(1, 10_000))
    eventually(lambda: rig.has_happened(name) or (next(ticks) % 30 == 0 and traffic.send(1)), timeout_s=180)


FAULTS = {
    **{f"kill_{name}": partial(kill, name) for name in (*SERVICES, "kafka")},
    **{name: partial(store_fails, name) for name in ("storage_errors", "full_disk")},
    **{
        fault.__name__: fault
        for fault in (
            kill_witness,
            ledger_loses_its_index,
            ledger_paused_past_its_time,
            worker_paused_past_its_time,
            child_killed_for_memory,
            hung_engine,
            duplicate_records,
            malformed_records,
            partitions_added,
        )
    },
}
