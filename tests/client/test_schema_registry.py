"""Confluent's framing, written by Confluent's own serializer. The registry is a small server with its two routes."""

import json
from pathlib import Path

import pytest
from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from paperseal.apps.admission.framing import Framing
from paperseal.core.reasons import Failure
from paperseal.core.submission import Receipt, Submission
from paperseal.infra.kafka.codec import decode
from paperseal.infra.kafka.consumers import read_to_end
from paperseal.infra.kafka.signed import signature_headers
from paperseal.infra.runtime.config_files import read_key
from paperseal.tools.credentials import create_key
from tests.apps.api.loopback import Loopback
from tests.harness import Deployment, digital_pdf, eventually

SCHEMA = (Path(__file__).parents[2] / "schemas" / "Submission.v1.avsc").read_text()


@pytest.fixture(scope="module")
def registry():
    schemas = ['{"type": "record", "name": "Other", "fields": []}', 'syntax = "proto3";']

    def answer(request):
        if request.method == "POST":
            schemas.append(json.loads(request.body)["schema"])
            return 200, {}, json.dumps({"id": len(schemas)}).encode()
        if not request.path.startswith("/schemas/ids/"):
            return 404, {}, b'{"error_code": 404, "message": "Not found"}'
        if (number := int(request.path.split("?")[0].rpartition("/")[2])) > len(schemas):
            return 404, {}, b'{"error_code": 40403, "message": "Schema not found"}'
        return 200, {}, json.dumps({"schema": schemas[number - 1]}).encode()

    with Loopback(answer) as server:
        yield server


@pytest.fixture(scope="module")
def deployment(kafka, registry, tmp_path_factory):
    environment = {"PAPERSEAL_SCHEMA_REGISTRY_URL": registry.url}
    made = Deployment(tmp_path_factory.mktemp("registry"), kafka, environment=environment, slots=1)
    create_key(made.settings.trust_file, made.home / "upstream.pem", "upstream", tenant="local")
    with made:
        yield made


def receipt_for(deployment, value):
    producer, sent = Producer(deployment.settings.kafka()), []
    headers = signature_headers(value, read_key(deployment.home / "upstream.pem"))
    topic = deployment.settings.topic("intake")
    producer.produce(topic, value, partition=0, headers=headers, on_delivery=lambda _, record: sent.append(record))
    producer.flush()

    def answer():
        receipts = [decode(each.value(), Receipt) for each in read_to_end(deployment.settings, "receipts", "test", 0)]
        return next((each for each in receipts if each.intake_offset == sent[0].offset()), None)

    return eventually(answer)


def framed(registry, submission):
    serialize = AvroSerializer(SchemaRegistryClient({"url": registry.url}), SCHEMA)
    return serialize(submission.model_dump(mode="json"), SerializationContext("intake", MessageField.VALUE))


def test_a_framed_record_becomes_a_job(deployment, registry, tmp_path):
    submission = deployment.submission("local", digital_pdf(tmp_path / "a.pdf"))
    value = framed(registry, submission)
    receipt = receipt_for(deployment, value)
    assert (value[0], receipt.outcome, receipt.job) == (0, "received", deployment.job_of(submission))
    with deployment.client() as client:
        assert client.wait(receipt).state == "published"


@pytest.mark.parametrize("schema_id", [1, 2, 999], ids=["another record", "not Avro", "unknown"])
def test_any_other_schema_is_refused_for_good(deployment, schema_id):
    receipt = receipt_for(deployment, b"\0" + schema_id.to_bytes(4) + b"datum")
    assert (receipt.outcome, receipt.reason, receipt.retry_after_s) == ("refused", "unsupported_schema", None)


def test_while_the_registry_is_away_its_users_are_told_to_retry_and_others_carry_on(deployment, registry, tmp_path):
    value = framed(registry, deployment.submission("local", digital_pdf(tmp_path / "a.pdf")))
    registry.stop()
    try:
        receipt = receipt_for(deployment, value)
        with deployment.client() as client:
            assert client.wait(client.submit([digital_pdf(tmp_path / "b.pdf")]).job_id).state == "published"
    finally:
        registry.start()
    assert (receipt.outcome, receipt.retry_after_s) == ("refused", 10)


def test_with_no_registry_configured_the_framing_is_malformed(monkeypatch):
    monkeypatch.delenv("PAPERSEAL_SCHEMA_REGISTRY_URL", raising=False)
    with pytest.raises(Failure, match="malformed_record"):
        decode(Framing().as_single_object(b"\0\0\0\0\1datum"), Submission)
