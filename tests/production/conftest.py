import pytest

from tests.production.release import Release
from tests.production.servers import S3, Kafka, Postgres, pointed_at


@pytest.fixture(scope="module")
def secured_kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("secured-kafka"), brokers=1) as kafka:
        yield kafka


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as server:
        yield server


@pytest.fixture(scope="module")
def new_release(secured_kafka, postgres, tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as s3, pointed_at(s3):
        yield lambda **replicas: Release(
            tmp_path_factory.mktemp("release"), secured_kafka, postgres, s3, replicas=replicas
        )
