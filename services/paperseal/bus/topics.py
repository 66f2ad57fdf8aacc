"""The topics that topics/topics.toml declares, and how they are made and checked on a cluster."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from confluent_kafka import KafkaError, KafkaException, TopicCollection, murmur2
from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]

from paperseal.runtime.settings import Settings


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    config: dict[str, str]
    writers: tuple[str, ...]
    readers: tuple[str, ...]


def home_partition(tenant: str, partitions: int) -> int:
    """As Java's producer would choose it. `partitions` is the deployment's fixed count, not the topic's."""
    return murmur2(tenant.encode(), partitions)


def declared(settings: Settings) -> list[Topic]:
    file = tomllib.loads((files("paperseal") / "topics" / "topics.toml").read_text())
    in_sync = {"min.insync.replicas": str(settings.replicas // 2 + 1)}
    return [
        Topic(
            name=settings.topic(name),
            partitions=settings.task_partitions if name.startswith("tasks.") else settings.partitions,
            config=file["defaults"] | in_sync | topic.get("config", {}),
            writers=tuple(topic["writers"]),
            readers=tuple(topic["readers"]),
        )
        for name, topic in file["topics"].items()
    ]


def create_topics(settings: Settings, *, timeout_s: float = 60) -> None:
    admin = AdminClient(settings.kafka())
    existing = admin.list_topics(timeout=timeout_s).topics
    missing = [
        NewTopic(topic.name, topic.partitions, settings.replicas, config=topic.config)
        for topic in declared(settings)
        if topic.name not in existing
    ]
    for creation in admin.create_topics(missing, operation_timeout=timeout_s).values() if missing else ():
        try:
            creation.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise


def topics_exist(settings: Settings, admin: AdminClient) -> bool:
    try:
        found = admin.list_topics(timeout=1).topics
    except KafkaException:
        return False
    # A client sees only the topics that it may use.
    return any(topic.name in found and not found[topic.name].error for topic in declared(settings))


def topic_id(settings: Settings, name: str) -> str:
    """It changes when a topic is deleted and made again, and the topic's offsets then mean something else."""
    admin = AdminClient(settings.kafka())
    (description,) = admin.describe_topics(TopicCollection([settings.topic(name)]), request_timeout=30).values()
    return str(description.result().topic_id)
